import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { expect, test } from "@playwright/test";
import Provider from "oidc-provider";
import { Curfew } from "../support/curfew";

/** A real OpenID provider, whose own pages take any name as an email address. */
function serveProvider(server: http.Server, issuer: string, curfewUrl: string) {
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "curfew",
        client_secret: "shared secret",
        redirect_uris: [`${curfewUrl}/sign-in/sso/callback`],
      },
    ],
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    // Like Okta's, its ID tokens have the address, and only userinfo says whether that is verified.
    conformIdTokenClaims: false,
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: (use) => ({
        sub,
        email: sub,
        ...(use === "userinfo" && { email_verified: !sub.startsWith("unverified") }),
      }),
    }),
  });
  server.on("request", provider.callback());
}

test("single sign-on lets in only people whom an admin added, and a provider that is down blocks no other way in", async ({
  browser,
}) => {
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  // Another site than Curfew's, as a real provider is.
  const issuer = `http://localhost:${server.address().port}`;
  const curfew = new Curfew();
  fs.appendFileSync(
    `${curfew.home}/config.yaml`,
    `sso: { name: Acme, issuer: "${issuer}", clientId: curfew, clientSecret: shared secret }\n`,
  );
  try {
    // Until it is served, the provider takes connections and never answers.
    await curfew.start();
    serveProvider(server, issuer, curfew.url);
    await curfew.person("dana", "approver", { email: "dana@example.com" });
    await curfew.person("lee", "approver", { email: "unverified@example.com" });

    const begin = async () => {
      const page = await browser.newPage();
      // The provider's pages ask for a font from elsewhere.
      await page.route(/^https:/, (route) => route.abort());
      await page.goto(`${curfew.url}/approvals`);
      await page.getByRole("link", { name: "Sign in with Acme" }).click();
      return page;
    };
    const signIn = async (email: string) => {
      const page = await begin();
      await page.locator("[name=login]").fill(email);
      await page.locator("[name=password]").fill("anything");
      await page.getByRole("button", { name: "Sign-in" }).click();
      await page.getByRole("button", { name: "Continue" }).click();
      return page;
    };

    await expect((await signIn("dana@example.com")).getByText("Nothing waits for approval")).toBeVisible();
    await expect((await signIn("stranger@example.com")).getByText("You have no account here.")).toBeVisible();
    await expect(
      (await signIn("unverified@example.com")).getByText("has not verified your email address"),
    ).toBeVisible();
    const { users } = await curfew.api("/users");
    expect(users.filter(({ signsInWith }) => signsInWith.includes("sso")).map(({ name }) => name)).toEqual([
      "dana",
    ]);
    expect([users.length, (await curfew.api("/log?actor=dana")).events[0].summary]).toEqual([
      3,
      "dana signed in with single sign-on.",
    ]);

    server.close().closeAllConnections();
    const page = await begin();
    await expect(page.getByText("Single sign-on did not finish.")).toBeVisible();
    await page.goto((await curfew.cli("open")).url);
    await expect(page.getByText("No agents yet")).toBeVisible();
  } finally {
    await Promise.all(browser.contexts().map((context) => context.close()));
    server.close().closeAllConnections();
    await curfew.close();
  }
});
