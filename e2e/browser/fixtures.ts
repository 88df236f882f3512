import { type Browser, test as base, expect, type Page } from "@playwright/test";
import { Curfew } from "../support/curfew";
import { WarmServer } from "../support/warm-server";

export { expect };

export const test = base.extend<{ curfew: Curfew; signInLink: string }, { warmServer: WarmServer }>({
  warmServer: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = new WarmServer();
      await use(server);
      server.close();
    },
    { scope: "worker" },
  ],
  curfew: async ({ warmServer }, use) => {
    const curfew = await warmServer.serve(new Curfew());
    await use(curfew);
    await curfew.close();
  },
  signInLink: async ({ curfew }, use) => use((await curfew.api("/sign-in-links", {})).url),
  /** Signed in, and failing the test on any script error or policy violation. */
  page: async ({ browser, page, signInLink }, use) => {
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && problems.push(message.text()),
    );
    await page.goto(signInLink);
    await use(page);
    // Those of `join` would go on polling the next test's server, which has the same port.
    for (const context of browser.contexts()) if (context !== page.context()) await context.close();
    expect(problems).toEqual([]);
  },
});

/** Another person, in a browser of their own, who has accepted their invitation. */
export async function join(browser: Browser, curfew: Curfew, name: string, role: string, options = {}) {
  const person = await curfew.person(name, role);
  const page = await (
    await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options })
  ).newPage();
  await page.goto(person.invitation.url);
  await page.getByLabel("Password").fill(`${name}'s long password`);
  await button(page, "Set password and sign in").click();
  await expect(page.getByRole("navigation", { name: "Sections" })).toBeVisible();
  return page;
}

export const section = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name });

export const rowOf = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });

export const dialogOf = (page: Page) => page.getByRole("dialog");

export const button = (scope, name: string) => scope.getByRole("button", { name, exact: true });

export async function openVerb(page: Page, verb: string, name: string) {
  if (verb === "Force kill") {
    await button(page, `More for ${name}`).click();
    await page.getByRole("menuitem", { name: "Force kill…" }).click();
  } else {
    await button(page, `${verb} ${name}`).click();
  }
  return dialogOf(page);
}

/** Confirms the open dialog, waits for its verdict, and closes it. */
export async function confirm(page: Page, verb: string, verdict: string, reason = "") {
  const dialog = dialogOf(page);
  await dialog.getByLabel("Reason").fill(reason);
  await button(dialog, verb).click();
  // A graceful stop may hold several turns of conversation with the agent.
  await expect(dialog.getByRole("status").getByText(verdict, { exact: true })).toBeVisible({
    timeout: 90_000,
  });
  await button(dialog, "Close").click();
}
