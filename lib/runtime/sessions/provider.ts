import { betterAuth } from "better-auth";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { messageOf } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";
import { type AuthSettings, type NewSession, sharedOptions } from "./better-auth";
import { readProfile } from "./provider-profile";

/** The OpenID Connect provider. It vouches for people whom an admin has added, and adds nobody. */
export interface Provider {
  /** Where to send the browser. Null if the provider does not answer. */
  begin(destination: string): Promise<{ url: string; cookies: string[] } | null>;
  finish(request: Request): Promise<(NewSession & { destination: string }) | { failure: string }>;
}

const PROVIDER_ID = "sso";
const TIMEOUT_MS = 10_000;

export function createProvider(settings: AuthSettings, sso: NonNullable<AuthSettings["sso"]>): Provider {
  const { publicUrl, logger } = settings;
  const discoveryUrl = `${sso.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  // An instance fetches the provider's settings on creation, with no timeout. Making one per sign-in keeps a provider
  // that is down from blocking the other ways to sign in.
  const connect = () =>
    betterAuth({
      ...sharedOptions(settings),
      // Anyone can begin a sign-in, so its state is kept in a cookie and not in the database.
      account: { encryptOAuthTokens: true, storeStateStrategy: "cookie" },
      onAPIError: { errorURL: "/sign-in" },
      plugins: [
        genericOAuth({
          config: [
            {
              providerId: PROVIDER_ID,
              discoveryUrl,
              clientId: sso.clientId,
              clientSecret: sso.clientSecret,
              authentication: sso.clientSecret ? "basic" : undefined,
              redirectURI: `${publicUrl}/sign-in/sso/callback`,
              scopes: ["openid", "email", "profile"],
              requireIdTokenVerification: true,
              disableSignUp: true,
              getUserInfo: (tokens) =>
                readProfile(tokens, {
                  discoveryUrl,
                  trustEmail: sso.trustEmail,
                  signal: AbortSignal.timeout(TIMEOUT_MS),
                }).catch((error) => {
                  logger.warn({ source: "sign-in" }, messageOf(error));
                  return null;
                }),
            },
          ],
        }),
      ],
    });

  return {
    async begin(destination) {
      const body = { provider: PROVIDER_ID, callbackURL: destination };
      const response = await bestEffort(connect().api.signInSocial({ body, asResponse: true }), TIMEOUT_MS);
      if (response?.status !== 200) return null;
      return {
        url: ((await response.json()) as { url: string }).url,
        cookies: response.headers.getSetCookie(),
      };
    },
    async finish({ url, headers }) {
      const auth = connect();
      const callback = new Request(`${publicUrl}/api/auth/callback/${PROVIDER_ID}${new URL(url).search}`, {
        headers,
      });
      const response = await bestEffort(auth.handler(callback), TIMEOUT_MS);
      if (!response) return { failure: "no_answer" };
      const cookies = response.headers.getSetCookie();
      const cookie = cookies.map((entry) => entry.split(";")[0]).join("; ");
      const session = await auth.api.getSession({ headers: new Headers({ cookie }) });
      const destination = response.headers.get("location") ?? "/";
      if (session) return { userId: session.user.id, cookies, destination };
      return { failure: new URL(destination, publicUrl).searchParams.get("error") ?? "unknown" };
    },
  };
}
