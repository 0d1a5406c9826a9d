import { Text } from "@codemirror/state";
import type { Page } from "@playwright/test";

import { cronOf, presetOf } from "../src/screens/editor/forms/presets";
import { caretAt } from "../src/screens/editor/yaml/caret";
import { writeYaml } from "../src/screens/editor/yaml/write";
import { expect, type Server, shoot, test } from "./fixtures";

const SALES = "/workspaces/default/workflows/sales";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const field = (page: Page, name: string) =>
  page.getByLabel(name, { exact: true }).and(page.locator("input, textarea, [contenteditable]"));
const card = (page: Page, name: string) =>
  page.locator(".react-flow__node").filter({ has: page.getByText(name, { exact: true }) });

async function open(page: Page, server: Server, workflow: object) {
  await server.api("PUT", SALES, { name: "sales", ...workflow });
  await page.goto("/w/default/workflows/sales");
}

async function pick(page: Page, name: string, option: string) {
  await field(page, name).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

async function save(page: Page, server: Server) {
  await button(page, "Save").click();
  await expect(page.getByText("Saved as version 2.")).toBeVisible();
  return server.api("GET", SALES);
}

test("a task's form changes only what was touched", async ({ page, server }) => {
  await server.iruka("connection", "create", "warehouse", "--url", "sqlite:sales.db");
  const tasks = {
    count: {
      sql: { connection: "old", query: "SELECT 1", outputs: ["n"] },
      retries: 2,
      env: { A: "010", B: "" },
    },
    ping: { http: "http://127.0.0.1/a" },
    post: { http: "http://127.0.0.1/b" },
    wait: { depends: { any: [{ workflow: "a" }, { all: [{ workflow: "b" }, { workflow: "c" }] }] } },
  };
  await open(page, server, { tasks });

  await card(page, "count").click();
  await field(page, "Connection").clear();
  await expect(field(page, "Connection")).toHaveAttribute("aria-invalid", "true");
  await pick(page, "Connection", "warehouse");
  await field(page, "Query").fill("SELECT count(*) AS n\nFROM orders");
  await shoot(page, "form-sql");
  await field(page, "Retries").clear();
  await field(page, "Name of Environment variables 2").fill("A");
  await expect(page.getByText("Already used")).toBeVisible();
  await page.keyboard.type("B");
  await field(page, "Timeout").fill("soon");
  await expect(field(page, "Timeout")).toHaveAttribute("aria-invalid", "true");
  await shoot(page, "form-mistake");
  await field(page, "Timeout").fill("5");
  await page.getByRole("option", { name: "5m" }).click();

  await card(page, "ping").click();
  await field(page, "URL").fill("http://127.0.0.1/c");
  await card(page, "post").click();
  await pick(page, "Method", "POST");
  await button(page, "More").click();
  await shoot(page, "form-http");
  await card(page, "wait").click();
  await field(page, "Workflow").last().fill("d");
  await shoot(page, "form-depends");

  expect((await save(page, server)).tasks).toEqual({
    count: {
      sql: { connection: "warehouse", query: "SELECT count(*) AS n\nFROM orders", outputs: ["n"] },
      timeout: "5m",
      env: { A: "010", AB: "" },
    },
    ping: { http: "http://127.0.0.1/c" },
    post: { http: { url: "http://127.0.0.1/b", method: "POST" } },
    wait: { depends: { any: [{ workflow: "a" }, { all: [{ workflow: "b" }, { workflow: "d" }] }] } },
  });
});

test("a schedule, a parameter and a condition are set without writing them", async ({ page, server }) => {
  await open(page, server, {
    tasks: { extract: { shell: "true" }, load: { after: ["extract"], echo: "x" } },
  });
  await page.getByText("Event", { exact: true }).click();
  await page.getByText("Kafka", { exact: true }).click();
  await field(page, "Kafka connection").fill("broker");
  await shoot(page, "form-event");
  await page.getByText("Schedule", { exact: true }).click();
  await pick(page, "Repeats", "Every week");
  await pick(page, "Hour", "03");
  await field(page, "Time zone").fill("Asia/Shanghai");
  await expect(page.getByRole("status").filter({ hasText: "Asia/Shanghai" })).toContainText("03:00:00 Mon");
  await button(page, "Parameters and precedence").click();
  await button(page, "Add to Parameters").click();
  await page.keyboard.type("rows");
  await field(page, "Default").fill("0");
  await shoot(page, "form-schedule");

  await page.getByRole("group", { name: "Edge from extract to load" }).press("Enter");
  await field(page, "Condition").fill("#{rows > 0}");
  await expect(page.getByText("False: the condition does not hold")).toBeVisible();
  await page.getByRole("textbox", { name: "rows" }).fill("42");
  await expect(page.getByText("True: the condition holds")).toBeVisible();
  await shoot(page, "form-edge");
  await button(page, "Apply").click();

  expect(await save(page, server)).toEqual({
    name: "sales",
    timezone: "Asia/Shanghai",
    schedule: { cron: "0 3 * * 1" },
    params: { rows: "0" },
    tasks: {
      extract: { shell: "true" },
      load: { after: [{ task: "extract", if: "#{rows > 0}" }], echo: "x" },
    },
  });
});

test("YAML is completed, and read as the server reads it", async ({ page, server }) => {
  await open(page, server, { tasks: { load: { echo: "x" } } });
  await page.getByText("YAML", { exact: true }).click();
  const yaml = field(page, "The workflow as YAML");
  await yaml.fill("name: sales\ntasks:\n  load:\n    echo: a #{1}");
  await expect(page.getByRole("button", { name: /Line 4/ })).toBeVisible();
  await expect(button(page, "Discard this text")).toBeVisible();
  await shoot(page, "yaml-mistake");

  await yaml.fill(
    "name: sales # mine\nparams: {a: 010, b: no, c: 1.10}\ntasks:\n  load:\n    echo: typed\n    ",
  );
  await expect(card(page, "load")).toContainText("typed");
  await page.keyboard.type("on_fa");
  await page.getByRole("option", { name: "on_failure" }).click();
  await page.keyboard.type("st");
  await expect(page.getByRole("option", { name: "stop_run" })).toBeVisible();
  await shoot(page, "yaml-completion");
  await page.getByRole("option", { name: "stop_run" }).click();
  await expect(yaml).toContainText("# mine");
  expect(await save(page, server)).toMatchObject({
    params: { a: "010", b: "no", c: "1.10" },
    tasks: { load: { on_failure: "stop_run" } },
  });
});

test("the server reads written YAML back unchanged", async ({ server }) => {
  const texts = [
    "010",
    "no",
    "1.10",
    "null",
    "~",
    "",
    "a #{1}",
    "#{1}",
    "!a",
    "a,b",
    "a: b",
    " a \n\tb\n\n",
    "a\r\nb",
    "中",
  ];
  const workflow = {
    name: "sales",
    params: Object.fromEntries(texts.map((text, index) => [`p${index}`, text])),
    tasks: {
      "<<": { java: { jar: "a.jar", args: texts.slice(0, 6), jvm: texts.slice(6, 11) } },
      post: { http: { url: "http://127.0.0.1/", json: { texts, others: [1, true, null] } } },
    },
  };
  const read = async (body: unknown) =>
    (await server.api("POST", "/workspaces/default/check", body)).workflow;
  expect(await read(writeYaml(workflow))).toEqual(workflow);
});

test("the caret's place is found in unfinished YAML", () => {
  const at = (...lines: string[]) => caretAt(Text.of(lines), lines.join("\n").length);
  expect(at("tasks:", "  a:", "    after:", "    - task: b", "      on: fa")).toEqual({
    keys: ["tasks", "a", "after", "on"],
    isAtKey: false,
    word: "fa",
  });
  expect(at("tasks:", '  "a: b": {echo: "x, y", ret')).toEqual({
    keys: ["tasks", "a: b"],
    isAtKey: true,
    word: "ret",
  });
  expect(at("tasks:", "  a:", "    shell: |", "      ret")).toBeUndefined();
});

test("only an expression that a preset would write is shown as one", () => {
  for (const cron of ["5 * * * *", "0 2 * * *", "30 23 * * 0,6", "0 0 L * *"]) {
    const preset = presetOf(cron);
    expect(preset && cronOf(preset)).toBe(cron);
  }
  for (const cron of ["0 * 1 * *", "0 2 1 * 1", "0 0 2 * * ?", "*/5 * * * *"])
    expect(presetOf(cron)).toBeUndefined();
});
