import type { Curfew } from "./curfew";

export const PASSWORD = "correct horse é";

/** Signs in as a browser would, by its forms and links. Each way gives where it was sent, and its cookie. */
export function signInForms(curfew: Curfew) {
  async function visit(url: string, init: RequestInit = {}) {
    const { headers } = await fetch(url, { ...init, redirect: "manual" });
    return { location: headers.get("location"), cookie: headers.getSetCookie()[0]?.split(";")[0] };
  }
  const submit = (path: string, fields: Record<string, string>) =>
    visit(curfew.url + path, { method: "POST", body: new URLSearchParams(fields) });
  return {
    visit,
    accept: ({ url }: { url: string }, password = PASSWORD, name = "") =>
      submit("/invitation/accept", { token: new URL(url).searchParams.get("token"), name, password }),
    signIn: (name: string, password = PASSWORD, next = "/") =>
      submit("/sign-in/password", { name, password, next }),
    whoIs: async ({ cookie }: { cookie: string }) =>
      (await (await fetch(`${curfew.url}/api/v1/me`, { headers: { cookie } })).json()).actor?.name,
  };
}
