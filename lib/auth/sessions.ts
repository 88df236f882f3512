import { betterAuth } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { magicLink } from "better-auth/plugins/magic-link";
import type { Database } from "@/db/database";
import { accounts, sessions, users, verifications } from "@/db/schema";
import type { Home } from "@/lib/config/home";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { newSecret, sha256 } from "@/lib/util/ids";
import { LINK_LIFETIME_MINUTES } from "./link-lifetime";

/** The part of better-auth that Curfew uses. None of its own HTTP routes is mounted. */
export interface Auth {
  issueLinkToken(email: string): Promise<string>;
  /** Uses the token up. Null if it is unknown, used or expired. */
  redeemLinkToken(token: string, headers: Headers): Promise<{ userId: string; cookies: string[] } | null>;
  userIdOf(headers: Headers): Promise<string | null>;
  endSession(headers: Headers): Promise<void>;
}

const SESSION_LIFETIME_SECONDS = 30 * 86_400;

function loadSecret(home: Home): string {
  const existing = readIfPresent(home.secret);
  if (existing) return existing;
  const secret = newSecret();
  writePrivateFile(home.secret, secret);
  return secret;
}

export function createAuth(db: Database, home: Home, publicUrl: string): Auth {
  const secret = loadSecret(home);
  const { api } = betterAuth({
    baseURL: publicUrl,
    secret,
    database: drizzleAdapter(db, {
      provider: "pg",
      schema: { user: users, session: sessions, account: accounts, verification: verifications },
    }),
    telemetry: { enabled: false },
    logger: { level: "error" },
    session: { expiresIn: SESSION_LIFETIME_SECONDS, disableSessionRefresh: true },
    // Cookies ignore ports, so two Curfews on one machine need different names.
    advanced: { cookiePrefix: `curfew-${sha256(secret).slice(0, 8)}` },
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
    async redeemLinkToken(token, headers) {
      const response = await api.magicLinkVerify({ query: { token }, headers, asResponse: true });
      if (response.status !== 200) return null;
      const { user } = (await response.json()) as { user: { id: string } };
      return { userId: user.id, cookies: response.headers.getSetCookie() };
    },
    userIdOf: async (headers) => (await api.getSession({ headers }))?.user.id ?? null,
    async endSession(headers) {
      await api.signOut({ headers });
    },
  };
}
