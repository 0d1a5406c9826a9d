import { become, expect, shoot, test } from "./fixtures";

test.use({ demo: true });

test("the demo opens on real runs, and its failure is repaired by a retry", async ({ page, server }) => {
  await page.goto(server.link);
  const failures = page.getByRole("region", { name: "Failed in the last 24 hours" });
  await expect(failures).toContainText("exit code");
  await shoot(page, "demo-overview");

  const { items } = await server.api("GET", "/workspaces/default/runs?state=failed");
  const failed = items.find(({ trigger }: { trigger: string }) => trigger !== "rerun");
  await page.goto(`/runs/${failed.id}`);
  await page.locator(".react-flow__node").filter({ hasText: "Failed" }).first().click();
  await expect(page.getByRole("log")).toContainText("products.csv");
  await shoot(page, "demo-run");

  await page.getByRole("link", { name: "Lineage" }).click();
  await expect(page.locator(".react-flow__node").first()).toBeVisible();
  await shoot(page, "demo-lineage");

  await page.goto("/w/default/workflows/warehouse");
  await page.locator(".react-flow__node").filter({ hasText: "dwd_orders" }).first().click();
  await expect(page.getByLabel("Task name")).toHaveValue(/orders/);
  await shoot(page, "demo-editor");

  const [rerun] = (await server.api("GET", "/workspaces/default/runs?trigger=rerun&state=failed")).items;
  await page.goto(`/w/default/reruns/${rerun.id}`);
  await page.getByRole("button", { name: "Retry what failed" }).click();
  await expect(page.getByRole("button", { name: "Retry what failed" })).toBeHidden();
  expect((await server.api("GET", `/runs/${rerun.id}?wait=60s`)).state).toBe("succeeded");
});

test("the screens about people open without an error", async ({ page, server }) => {
  await become(page, server, "developer");
  await server.api("PATCH", "/users/developer", { admin: true });
  for (const section of ["settings", "members", "users", "tokens", "password"]) {
    await page.goto(`/w/default/admin/${section}`);
    await expect(page.getByRole("heading", { level: 1 })).toContainText(new RegExp(section, "i"));
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    await expect(page.getByText("This could not be shown")).toBeHidden();
    await shoot(page, `admin-${section}`);
  }
});
