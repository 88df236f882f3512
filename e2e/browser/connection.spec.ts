import { EventEmitter, once } from "node:events";
import http from "node:http";
import { pidsIn, signal } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { button, confirm, expect, openVerb, rowOf, test } from "./fixtures";

async function serveOnLoopback(handler: http.RequestListener) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

const light = (page) => page.getByRole("status", { name: "Connection" });

test("with eight tabs open a kill from the last goes through, and the stream outlives the tab that held it", async ({
  page,
  context,
  curfew,
}) => {
  const agent = await curfew.spawn("target", SLEEPER);
  await expect(light(page)).toHaveText("Live");
  const tabs = [page];
  while (tabs.length < 8) {
    tabs.push(await context.newPage());
    await tabs.at(-1).goto(curfew.url);
    await expect(light(tabs.at(-1))).toHaveText("Live");
  }
  await openVerb(tabs[7], "Kill", "target");
  await confirm(tabs[7], "Kill", "Killed");
  expect(pidsIn(agent.directory)).toEqual([]);
  for (const tab of tabs) await expect(rowOf(tab, "target")).toContainText("Terminated");

  await page.close();
  await curfew.spawn("later", SLEEPER);
  await expect(rowOf(tabs[7], "later")).toBeVisible();
  await expect(light(tabs[7])).toHaveText("Live");
});

test("behind a proxy that buffers the stream there is a banner, and polling keeps the fleet fresh", async ({
  page,
  curfew,
}) => {
  const proxy = await serveOnLoopback((request, response) => {
    const upstream = http.request(
      curfew.url + request.url,
      { method: request.method, headers: request.headers },
      async (answer) => {
        const body = await answer.toArray().catch(() => []);
        response.writeHead(answer.statusCode, answer.headers).end(Buffer.concat(body));
      },
    );
    request.pipe(upstream).on("error", () => response.destroy());
  });
  await page.goto(proxy.url);
  await expect(page.getByText(/a proxy may be buffering.*Polling every 2 s/)).toBeVisible();
  const agent = await curfew.spawn("polled", SLEEPER);
  await openVerb(page, "Kill", "polled");
  await confirm(page, "Kill", "Killed");
  await expect(rowOf(page, "polled")).toContainText("Terminated");
  expect(pidsIn(agent.directory)).toEqual([]);
  proxy.close();
});

test("when the server goes away the fleet stays with its age, and comes back by itself", async ({
  page,
  curfew,
}) => {
  await curfew.start();
  await curfew.spawn("steady", SLEEPER);
  await expect(rowOf(page, "steady")).toBeVisible();
  await curfew.stop("SIGKILL");
  await expect(page.getByText(/server is not answering.*What you see is \d+s old/)).toBeVisible();
  await expect(rowOf(page, "steady")).toBeVisible();
  await curfew.start();
  await expect(light(page)).toHaveText("Live");
  await expect(page.getByText("not answering")).toBeHidden();
});

test("a backend that does not answer gets a banner with the cause", async ({ page, curfew }) => {
  await curfew.session("stuck", SLEEPER);
  await curfew.adopt("stuck");
  await expect(rowOf(page, "stuck")).toContainText("Idle");
  const server = Number(curfew.tmux("display-message", "-p", "#{pid}"));
  signal(server, "SIGSTOP");
  await expect(page.getByText(/tmux backend is unknown. tmux did not answer.*is \d+s old/)).toBeVisible();
  await expect(rowOf(page, "stuck")).toContainText("Unknown");
  signal(server, "SIGCONT");
  await expect(rowOf(page, "stuck")).toContainText("Idle");
});

test("a page on another port cannot kill with the operator's cookie", async ({ page, curfew }) => {
  const agent = await curfew.spawn("coveted", SLEEPER);
  const other = await serveOnLoopback((_, response) => response.end("another origin"));
  await page.goto(other.url);
  const body = JSON.stringify({ verb: "kill", targets: ["coveted"] });
  const attempt = ([url, body]) =>
    fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body }).then(
      () => {},
      () => {},
    );
  await page.evaluate(attempt, [`${curfew.url}/api/v1/operations`, body]);
  expect((await curfew.events(agent)).map(({ type }) => type)).toEqual(["agent.spawned", "agent.started"]);
  other.close();
});

test("on a slow link, a page whose session has ended asks for the sign-in page once", async ({
  page,
  context,
}) => {
  await expect(light(page)).toHaveText("Live");
  let [navigations, refusalsMeanwhile] = [0, 0];
  const slowLink = new EventEmitter();
  await page.route(/\/sign-in/, async (route) => {
    navigations++;
    await once(slowLink, "clear");
    await route.continue();
  });
  // Three rounds of reads fail while the page is on its way.
  page.on("response", (response) => {
    if (navigations > 0 && response.url().endsWith("/me") && ++refusalsMeanwhile === 3)
      slowLink.emit("clear");
  });
  await page.route(/\/events/, (route) => route.abort());
  await page.reload();
  await context.clearCookies();
  await expect(page.getByRole("heading", { name: "Sign in to Curfew" })).toBeVisible();
  expect(navigations).toBe(1);
});

test("a sign-out that fails says so; then it ends the session, and the used link does not bring it back", async ({
  page,
  curfew,
  signInLink,
}) => {
  await page.route(`${curfew.url}/`, (route) => route.abort());
  await button(page, "Account and appearance").click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("dialog", { name: "Could not sign out" })).toContainText("did not answer");
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(page.getByRole("heading", { name: "Sign in to Curfew" })).toBeVisible();
  await page.waitForLoadState("networkidle");
  await page.goto(signInLink);
  await expect(page.getByText("That link was already used")).toBeVisible();
});
