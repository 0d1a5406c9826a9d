import { expect, shoot, test } from "./fixtures";

test.use({ viewport: { width: 1024, height: 768 } });

test("a narrow window shows every section, and any name survives its links", async ({ page, server }) => {
  const [ws, name] = ["销售 5%2F #1?", "日报 50% a%2Fb #c?.v1"];
  const home = `/workspaces/${encodeURIComponent(ws)}`;
  const workflow = `${home}/workflows/${encodeURIComponent(name)}`;
  await server.api("PUT", home);
  await server.api("PUT", workflow, { name, tasks: { "取数 /#?": { echo: "hi" } } });
  await server.api("POST", `${workflow}/runs`, {});
  const link = (name: string) => page.getByRole("link", { name, exact: true });

  await page.goto(`/w/${encodeURIComponent(ws)}/workflows`);
  await expect(link("Administration")).toBeInViewport({ ratio: 0.99 });
  expect(await link(name).evaluate((shown) => shown.scrollWidth - shown.clientWidth)).toBe(0);
  await shoot(page, "narrow-workflows");
  await link(name).click();
  await expect(page.locator(".react-flow__node")).toContainText("取数 /#?");
  await page.getByText("Versions", { exact: true }).click();
  await expect(page.getByRole("button", { name: /^Version 1/ })).toBeVisible();

  await link("Runs").click();
  await expect(link(name)).toBeVisible();
  expect((await link(name).boundingBox())?.height, "the name takes one line").toBeLessThan(30);
  await shoot(page, "narrow-runs");
  await link(name).click();
  await expect(page.getByRole("grid")).toContainText("取数 /#?");
});
