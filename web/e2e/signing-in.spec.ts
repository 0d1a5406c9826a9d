import { become, expect, shoot, test } from "./fixtures";

test("the printed link signs in once, and a password after that", async ({ page, server, context }) => {
  const elsewhere: string[] = [];
  page.on("request", (request) => request.url().startsWith(server.url) || elsewhere.push(request.url()));
  await context.clearCookies();
  await page.goto(server.link);
  await expect(page).toHaveURL(/\/w\/default$/);
  expect(await context.cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  await page.getByRole("button", { name: "admin", exact: true }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Iruka" })).toBeVisible();
  await shoot(page, "sign-in");
  await page.goto(server.link);
  await expect(page.getByRole("alert")).toBeVisible();

  await server.api("POST", "/users", { name: "reader", password: "a long password" });
  await server.api("PUT", "/workspaces/default/members/reader", { role: "viewer" });
  await page.goto("/w/default/runs");
  await page.getByLabel("User name").fill("reader");
  await page.keyboard.press("Tab");
  await page.keyboard.type("a long password\n");
  await expect(page.getByRole("link", { name: "Runs" })).toHaveAttribute("aria-current", "page");
  await expect(page.getByRole("link", { name: "Rerun" })).toBeHidden();

  await page.getByRole("button", { name: "切换到简体中文" }).click();
  await page.reload();
  await expect(page.getByRole("link", { name: "运行记录" })).toBeVisible();
  expect(elsewhere).toEqual([]);
});

test("a user who is disabled is asked to sign in again", async ({ page, server }) => {
  await become(page, server, "operator");
  await page.goto("/w/default/runs");
  await expect(page.getByRole("link", { name: "Rerun" })).toBeVisible();
  await server.api("PATCH", "/users/operator", { disabled: true });
  await expect(page.getByRole("heading", { name: "Sign in to Iruka" })).toBeVisible();
});
