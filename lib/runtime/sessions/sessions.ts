import { betterAuth } from "better-auth";
import { magicLink } from "better-auth/plugins/magic-link";
import { LINK_LIFETIME_MINUTES } from "@/lib/model/link-lifetime";
import { type AuthSettings, type NewSession, sharedOptions } from "./better-auth";
import { createProvider, type Provider } from "./provider";

/** The part of better-auth that Curfew uses. None of its own HTTP routes is mounted, so there is no sign-up. */
export interface Auth {
  issueLinkToken(email: string): Promise<string>;
  /** Uses the token up. Null if it is unknown, used or expired. */
  redeemLinkToken(token: string, headers: Headers): Promise<NewSession | null>;
  /** Null if the password is wrong. It takes just as long for an unknown address. */
  checkPassword(email: string, password: string, headers: Headers): Promise<NewSession | null>;
  userIdOf(headers: Headers): Promise<string | null>;
  sessionIdOf(headers: Headers): Promise<string | null>;
  /** Null unless single sign-on is set up. */
  provider: Provider | null;
}

async function sessionFrom(response: Response): Promise<NewSession | null> {
  if (response.status !== 200) return null;
  const { user } = (await response.json()) as { user: { id: string } };
  return { userId: user.id, cookies: response.headers.getSetCookie() };
}

export function createAuth(settings: AuthSettings): Auth {
  const { api } = betterAuth({
    ...sharedOptions(settings),
    emailAndPassword: { enabled: true, disableSignUp: true },
    plugins: [
      magicLink({
        expiresIn: LINK_LIFETIME_MINUTES * 60,
        disableSignUp: true,
        storeToken: "hashed",
        // The link is printed, not mailed, so the token is handed back to whoever asked for it.
        sendMagicLink: ({ token, metadata }) => metadata?.receive(token),
      }),
    ],
  });

  return {
    async issueLinkToken(email) {
      let issued = "";
      const receive = (token: string): void => {
        issued = token;
      };
      await api.signInMagicLink({ body: { email, metadata: { receive } }, headers: new Headers() });
      return issued;
    },
    redeemLinkToken: async (token, headers) =>
      sessionFrom(await api.magicLinkVerify({ query: { token }, headers, asResponse: true })),
    checkPassword: async (email, password, headers) =>
      sessionFrom(await api.signInEmail({ body: { email, password }, headers, asResponse: true })),
    userIdOf: async (headers) => (await api.getSession({ headers }))?.user.id ?? null,
    sessionIdOf: async (headers) => (await api.getSession({ headers }))?.session.id ?? null,
    provider: settings.sso ? createProvider(settings, settings.sso) : null,
  };
}
