import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { become, expect, type Server, shoot, test } from "./fixtures";

const card = (page: Page, name: string) => page.locator(".react-flow__node", { hasText: name });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function save(server: Server, name: string, tasks: object, rest = {}) {
  await server.api("POST", "/apply?workspace=default", { name, tasks, ...rest });
}

async function start(server: Server, name: string, body = {}): Promise<number> {
  return (await server.api("POST", `/workspaces/default/workflows/${encodeURIComponent(name)}/runs`, body))
    .id;
}

async function confirm(page: Page, name: string) {
  await button(page, name).click();
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("a run is watched, steered and repaired", async ({ page, server }) => {
  const gate = join(server.home, "gate");
  await save(server, "load_region", { copy: { shell: "echo copying ${item}; test ${item} != south" } });
  await save(
    server,
    "orders_daily",
    {
      extract: {
        shell: `printf '\\033[32mconnected\\033[0m to orders\\n'
          until test -e ${gate}; do sleep 0.05; done
          echo finished; echo rows=42 >> "$IRUKA_OUTPUT"`,
      },
      fetch_rates: { echo: "rates" },
      archive: { after: [{ task: "extract", if: "#{rows > 1000}" }], echo: "large" },
      sign_off: { after: ["extract", "fetch_rates"], approval: "Are the totals right?" },
      regions: { after: "sign_off", foreach: { items: ["north", "south"], workflow: "load_region" } },
      report: { after: "regions", echo: "done" },
    },
    { params: { shop: "north" } },
  );
  const id = await start(server, "orders_daily");
  await page.goto(`/w/default/runs/${id}`);

  await card(page, "extract").click();
  await expect(page).toHaveURL(/task=extract/);
  const log = page.getByRole("log");
  await expect(log).toHaveText("connected to orders");
  await expect(log.getByText("connected", { exact: true })).toHaveClass(/green/);
  await button(page, "Pause").click();
  await button(page, "Resume").click();
  await expect(button(page, "Pause")).toBeVisible();
  await writeFile(gate, "");
  await expect(log).toContainText("finished");
  await expect(page.getByRole("region", { name: "Outputs" })).toContainText("rows42");
  await expect(card(page, "archive")).toContainText("Skipped");
  await expect(card(page, "sign_off")).toContainText("Waiting for approval");
  await expect(page.getByRole("region", { name: "Why" })).toContainText("Are the totals right?");
  await shoot(page, "run");

  await confirm(page, "Stop");
  await expect(card(page, "sign_off")).toContainText("Stopped");
  await server.api("POST", `/runs/${id}/retry`, {});
  await button(page, "Show sign_off").click();
  await page.getByLabel("Comment").fill("they add up");
  await shoot(page, "run-approval");
  await button(page, "Approve").click();
  await expect(page.getByText("approved: they add up")).toBeVisible();
  await expect(card(page, "report")).toContainText("Upstream failed");

  await page.getByRole("link", { name: /load_region #\d+ · copy/ }).click();
  await expect(log).toHaveText("copying south");
  await shoot(page, "run-child");
  await page.getByRole("link", { name: `orders_daily #${id}` }).click();
  const items = page.getByRole("region", { name: "2 runs" });
  await expect(items).toContainText("item=south");
  await page.getByRole("tab", { name: "Tasks" }).click();
  await shoot(page, "run-tasks");

  await save(server, "load_region", { copy: { echo: "mended" } });
  await button(page, "More ways to run it again").click();
  await page.getByRole("menuitem", { name: "Retry on the latest version" }).click();
  await expect(items.getByRole("img", { name: "Succeeded" })).toHaveCount(2);
  await expect(page.getByRole("region", { name: "Why" })).toContainText("has succeeded");

  await page.getByRole("tab", { name: "Timeline" }).click();
  const critical = page.getByRole("button", { name: /On the critical path/ });
  await expect(critical).toHaveText([/extract/, /sign_off/, /regions/, /report/]);
  await critical.last().click();
  await confirm(page, "Retry from here");
  await expect(page.getByRole("button", { name: /Attempt 2/ })).toBeVisible();
  await shoot(page, "run-timeline");
});

test("names, logs and events stay text, and only an operator steers", async ({ page, server }) => {
  const markup = `<img src=x onerror="alert(1)">`;
  await save(server, markup, {
    [markup]: { shell: `echo '${markup}'; exit 3` },
    second: { after: markup, shell: "exit 1" },
    check: { approval: "Go on?" },
  });
  const id = await start(server, markup, { event: markup });
  const steering = page.getByRole("button", {
    name: /^(Pause|Stop|Retry.*|Mark succeeded|Skip|Approve|Reject)$/,
  });

  await become(page, server, "viewer");
  await page.goto(`/w/default/runs/${id}?task=check`);
  await expect(page.getByRole("region", { name: "Task check" })).toContainText("Go on?");
  await expect(steering).toHaveCount(0);
  await card(page, markup).click();
  await expect(page.getByRole("log")).toHaveText(markup);
  await expect(page.getByRole("heading", { name: markup })).toHaveCount(2);
  await page.getByRole("tab", { name: "Parameters and event" }).click();
  await expect(page.getByRole("region", { name: "Triggering event" })).toContainText(markup);
  await expect(page.locator("main img")).toHaveCount(0);
  await expect(steering).toHaveCount(0);
  await shoot(page, "run-event");

  await become(page, server, "operator");
  await page.goto(`/w/default/runs/${id}?task=check`);
  await button(page, "Reject").click();
  await expect(card(page, "check")).toContainText("Failed");
  await card(page, markup).click();
  await expect(page.getByRole("log")).toBeVisible();
  await confirm(page, "Mark succeeded");
  await expect(card(page, "second")).toContainText("Failed");
  await card(page, "second").press("Enter");
  await expect(page.getByRole("region", { name: "Task second" })).toBeVisible();
  await confirm(page, "Skip");
  await expect(card(page, "second")).toContainText("Skipped");
});

test("a long log is scrolled and searched to its start, a window at a time", async ({ page, server }) => {
  await save(server, "chatty", { talk: { shell: "seq -f '第 %.0f line' 200000" } });
  const id = await start(server, "chatty");
  await server.api("GET", `/runs/${id}?wait=60s`);
  await page.goto(`/w/default/runs/${id}?task=talk`);
  const log = page.getByRole("log");
  const line = (number: number) => log.getByText(`第 ${number} line`, { exact: true });
  const numbers = async () =>
    (await log.locator("> div").allTextContents()).map((text) => Number(text.split(" ")[1]));
  await expect(line(200000)).toBeInViewport();

  await expect(async () => {
    await log.evaluate((scroller) => scroller.scrollTo(0, 0));
    expect((await numbers())[0]).toBeLessThan(198000);
  }).toPass({ intervals: [50] });
  const held = await numbers();
  expect(held.length).toBeLessThanOrEqual(1200);
  expect(held).toEqual(held.map((_, index) => held[0] + index));

  await page.getByLabel("Search the log").fill("7777 LINE");
  await expect(page.getByText("1 of 20", { exact: true })).toBeVisible();
  await expect(line(7777)).toBeInViewport();
  await button(page, "Previous match").click();
  await expect(line(197777)).toBeInViewport();
  await button(page, "Enlarge").click();
  await shoot(page, "run-log");

  await button(page, "Go to the start").click();
  await expect(line(1)).toBeInViewport();
  await button(page, "Follow the end").click();
  await expect(line(200000)).toBeInViewport();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByLabel("Download the log").click(),
  ]);
  expect(download.suggestedFilename()).toBe(`run-${id}-talk-1.log`);
});

test("a large graph opens on its failed task", async ({ page, server }) => {
  const tasks = Object.fromEntries(
    Array.from({ length: 2000 }, (_, number) => [
      `t${number}`,
      { after: number < 40 ? [] : [`t${number - 40}`] },
    ]),
  );
  await save(server, "wide", { ...tasks, broken: { after: "t1500", shell: "exit 1" } });
  const id = await start(server, "wide");
  await server.api("GET", `/runs/${id}?wait=60s`);
  await page.goto(`/w/default/runs/${id}`);
  await expect(card(page, "broken")).toBeInViewport();
  expect(await page.locator(".react-flow__node").count()).toBeLessThan(200);
  await shoot(page, "run-large");
});

test("a broken stream is taken up again, and a hidden tab gives its streams up", async ({ page, server }) => {
  const gate = join(server.home, "gate");
  const script = `echo before; until test -e ${gate}; do sleep 0.05; done
    head -c 1000000 /dev/zero | tr '\\0' x; printf '\\r\\n10%%\\rafter\\r\\n'`;
  await save(server, "slow", { work: { shell: script } });
  const id = await start(server, "slow");
  await page.route(/watch$/, (route) => route.fulfill({ body: "" }), { times: 1 });
  await page.route(/follow=true$/, (route) => route.abort(), { times: 1 });
  await page.goto(`/w/default/runs/${id}?task=work`);
  await expect(page.getByRole("log")).toHaveText("before");

  const turn = (value: DocumentVisibilityState) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "visibilityState", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, value);
  const closed = [/watch$/, /follow=true$/].map((stream) =>
    page.waitForEvent("requestfailed", (request) => stream.test(request.url())),
  );
  await Promise.all([...closed, turn("hidden")]);
  await writeFile(gate, "");
  await server.api("GET", `/runs/${id}?wait=60s`);
  await expect(card(page, "work")).toContainText("Running");
  await turn("visible");
  await expect(card(page, "work")).toContainText("Succeeded");
  await expect(page.getByRole("log").getByText("after", { exact: true })).toBeInViewport();
  await page.getByLabel("Search the log").fill("before");
  await expect(page.getByRole("log").locator("mark")).toBeInViewport();
});

test("a run's address leads to its own workspace, and a rerun's to its screen", async ({ page, server }) => {
  await server.api("PUT", "/workspaces/other", {});
  await save(server, "small", { only: { echo: "x" } });
  const id = await start(server, "small");
  await page.goto(`/w/other/runs/${id}?task=only`);
  await expect(page).toHaveURL(`/w/default/runs/${id}?task=only`);
  const body = { workflow: "small", dates: ["2026-01-15"] };
  const { run } = await server.api("POST", "/workspaces/default/backfills", body);
  await page.goto(`/w/default/runs/${run}`);
  await expect(page).toHaveURL(`/w/default/reruns/${run}`);
});
