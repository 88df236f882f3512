import { z } from "zod";
import { isPlaceholderEmail } from "@/lib/store/users";

type ProviderProfile = {
  id: string;
  sub: string;
  email: string | undefined;
  emailVerified: boolean;
};

interface ProviderSettings {
  discoveryUrl: string;
  trustEmail: boolean;
  signal: AbortSignal;
}

const claimsSchema = z.object({
  sub: z.union([z.string().min(1), z.int().transform(String)]),
  email: z.string().nullish(),
  // Some providers send it as text.
  email_verified: z.union([z.boolean(), z.stringbool()]).nullish().catch(false),
});

type Claims = z.output<typeof claimsSchema>;

const discoverySchema = z.object({ userinfo_endpoint: z.string().nullish() });

/** better-auth has checked its signature, issuer, audience and nonce by now. */
function claimsOf(idToken: string): Claims {
  return claimsSchema.parse(JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()));
}

async function fetchJson(url: string, init: RequestInit): Promise<unknown> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response.json();
}

/** Null if the provider has no such endpoint. */
async function fetchUserinfo(
  accessToken: string,
  { discoveryUrl, signal }: ProviderSettings,
): Promise<Claims | null> {
  const endpoint = discoverySchema.parse(await fetchJson(discoveryUrl, { signal })).userinfo_endpoint;
  if (!endpoint) return null;
  return claimsSchema.parse(
    await fetchJson(endpoint, { signal, headers: { Authorization: `Bearer ${accessToken}` } }),
  );
}

/** Only ASCII addresses are stored. Lower-casing a Kelvin sign gives "k", which could match someone else's address. */
function couldBeStored(email: string): boolean {
  return /^[!-~]+$/.test(email) && !isPlaceholderEmail(email);
}

/** Who signed in. If the ID token lacks the email or its verification, as Okta's does, both come from userinfo. */
export async function readProfile(
  { idToken, accessToken }: { idToken?: string; accessToken?: string },
  settings: ProviderSettings,
): Promise<ProviderProfile> {
  const signed = idToken ? claimsOf(idToken) : null;
  const isComplete = signed?.email && (settings.trustEmail || typeof signed.email_verified === "boolean");
  const claims = (!isComplete && accessToken && (await fetchUserinfo(accessToken, settings))) || signed;
  if (!claims) throw new Error("The provider did not say who signed in.");
  if (signed && claims.sub !== signed.sub)
    throw new Error("The userinfo endpoint described another subject than the ID token.");
  const isVouchedFor = settings.trustEmail || claims.email_verified === true;
  return {
    id: claims.sub,
    sub: claims.sub,
    email: claims.email ?? signed?.email ?? undefined,
    emailVerified: isVouchedFor && couldBeStored(claims.email ?? ""),
  };
}
