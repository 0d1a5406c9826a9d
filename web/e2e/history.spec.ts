import { become, expect, type Server, shoot, test } from "./fixtures";

const WORKFLOWS = "/workspaces/default/workflows";

async function save(server: Server, name: string, workflow: object) {
  await server.api("PUT", `${WORKFLOWS}/${name}`, { name, ...workflow });
}

async function start(server: Server, name: string, request = {}): Promise<number> {
  return (await server.api("POST", `${WORKFLOWS}/${name}/runs`, request)).id;
}

/** Runs it for the first days of January 2026, and it fails on each fifth. */
async function runOrders(server: Server, days: number) {
  await save(server, "orders", {
    schedule: { cron: "0 2 1 1 *" },
    tasks: {
      extract: {},
      check: { after: ["extract"], shell: "test $(( 1$[dd] % 5 )) != 0" },
      load: { after: ["check"] },
    },
  });
  for (let day = 1; day <= days; day++) {
    const id = await start(server, "orders", { at: new Date(Date.UTC(2026, 0, day, 20)).toISOString() });
    await server.api("GET", `/runs/${id}?wait=30s`);
  }
}

test("the overview follows runs, and does not forecast again for each", async ({ page, server }) => {
  let forecasts = 0;
  page.on("request", (request) => (forecasts += Number(request.url().includes("/api/v1/forecast"))));
  const section = (name: string) => page.getByRole("region", { name });
  await page.goto("/w/default");
  await expect(page.getByRole("link", { name: "New workflow" })).toBeVisible();
  await shoot(page, "overview-empty");

  await save(server, "report", {
    schedule: { cron: "0 2 * * *" },
    deadline: "03:00",
    tasks: { write: { sleep: "2h" } },
  });
  await expect(section("Deadlines").getByRole("link", { name: /report At risk.*1h 0m after/ })).toBeVisible();
  await expect(section("Starts next")).toContainText("02:00:00");

  await runOrders(server, 5);
  await save(server, "release", { tasks: { sign_off: { approval: "Publish the figures?" } } });
  await save(server, "train", { tasks: { prepare: {}, fit: { after: ["prepare"], shell: "sleep 600" } } });
  const [release, train] = [await start(server, "release"), await start(server, "train")];
  await expect(section("Failed").getByRole("listitem")).toHaveText([/orders.*check/]);
  await expect(section("Waiting").getByRole("listitem")).toHaveText([/release.*Needs approval/]);
  await expect(section("Running").getByRole("listitem")).toHaveText([/train.*fit.*1\/2/]);
  await shoot(page, "overview");

  await server.api("POST", `/runs/${train}/stop`);
  await expect(section("Running")).toContainText("Nothing is running");
  expect(forecasts).toBe(1);
  await section("Waiting").getByRole("link").click();
  await expect(page).toHaveURL(`/w/default/runs/${release}?task=sign_off`);
});

test("a run is late once its deadline passes", async ({ page, server }) => {
  const deadline = new Date(Date.now() + 3_600_000).toISOString().slice(11, 16);
  await save(server, "report", { deadline, tasks: { write: { sleep: "2h" } } });
  const id = await start(server, "report");
  await page.clock.install();
  await page.goto("/w/default");
  const line = page.getByRole("region", { name: "Deadlines" }).getByRole("link");
  await expect(line).toContainText("At risk");
  await page.clock.fastForward("01:01:00");
  await expect(line).toContainText("Late");
  await server.api("POST", `/runs/${id}/stop`);
  await expect(line).toBeHidden();
});

test("selected runs are paused, resumed and stopped together", async ({ page, server }) => {
  await save(server, "release", { tasks: { sign_off: { approval: "Publish?" } } });
  await Promise.all([start(server, "release"), start(server, "release")]);
  await page.goto("/w/default/runs?workflow=release&trigger=manual");
  for (const [verb, state] of [
    ["Pause", /Paused/],
    ["Resume", /Running/],
    ["Stop", /Stopped/],
  ] as const) {
    await page.getByLabel("Select the runs on this page").check();
    await page.getByRole("button", { name: `${verb} 2` }).click();
    if (verb === "Stop") await page.getByRole("dialog").getByRole("button", { name: verb }).click();
    await expect(page.locator("tbody tr")).toHaveText([state, state]);
    await expect(page.getByText("2 selected")).toBeHidden();
  }
});

test("the run list filters by its URL, and a bulk action tells what failed", async ({ page, server }) => {
  await runOrders(server, 10);
  await server.api("POST", `${WORKFLOWS}/orders/marks`, { date: "2026-03-01..2026-04-14" });
  const rows = page.locator("tbody tr");
  await page.goto("/w/default/runs");
  await expect(rows).toHaveCount(50);
  await page.getByRole("button", { name: "Older" }).click();
  await expect(rows).toHaveCount(5);

  await page.getByLabel("Planned until").fill("2026-01-03");
  await expect(page).toHaveURL("/w/default/runs?to=2026-01-03");
  await expect(rows).toHaveCount(3);
  await page.evaluate(() => localStorage.setItem("iruka.zone", "Asia/Shanghai"));
  await page.reload();
  await expect(rows).toHaveCount(2);

  await save(server, "broken", { tasks: { fail: { shell: "false" } } });
  const broken = await start(server, "broken");
  await server.api("GET", `/runs/${broken}?wait=30s`);
  await server.api("DELETE", `${WORKFLOWS}/broken`);
  await page.goto("/w/default/runs?state=failed,stopped");
  await expect(rows).toHaveCount(3);
  await page.getByLabel("Select the runs on this page").check();
  await page.getByRole("button", { name: "Retry 3" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Retry" }).click();
  await expect(page.getByRole("alert")).toContainText(new RegExp(`1 of 3 runs.*broken #${broken}`));
  await expect(page.getByText("1 selected")).toBeVisible();
  await shoot(page, "runs");

  await become(page, server, "viewer");
  await page.reload();
  await expect(rows).toHaveCount(3);
  await expect(page.getByRole("checkbox")).toHaveCount(0);
});

test("the grid leads to a task by keyboard, among 2,000 too", async ({ page, server }) => {
  await runOrders(server, 16);
  await page.goto("/w/default/workflows/orders/history");
  await expect(page.getByRole("link", { name: /^check · #\d+ · Failed/ })).toHaveCount(3);
  await shoot(page, "history");
  await page.getByRole("switch", { name: "Only tasks that failed" }).check();
  await expect(page.getByRole("rowheader")).toHaveText(["check"]);

  const names = Array.from({ length: 2000 }, (_, index) => `t${String(index).padStart(4, "0")}`);
  await save(server, "wide", { tasks: Object.fromEntries(names.map((name) => [name, {}])) });
  const id = await start(server, "wide");
  await page.goto("/w/default/workflows/wide/history");
  await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", "2001");
  expect(await page.getByRole("row").count()).toBeLessThan(100);
  await page.getByLabel("Find a task").focus();
  for (const key of ["Tab", "Control+End", "ArrowUp"]) await page.keyboard.press(key);
  await expect(page.getByRole("link", { name: /^t1998/ })).toBeInViewport();
  await shoot(page, "history-wide");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`/w/default/runs/${id}?task=t1998`);
});
