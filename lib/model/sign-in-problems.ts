import { INVITATION_LIFETIME_DAYS, LINK_LIFETIME_MINUTES } from "./link-lifetime";
import { LOCKOUT_MINUTES, PASSWORD_RULE } from "./password-rules";

/** The URL carries only one of these keys, so that a link cannot inject text into the sign-in page. */
export const SIGN_IN_PROBLEMS = {
  "link-spent": [
    "That link was already used, or has expired.",
    `A link works once, for ${LINK_LIFETIME_MINUTES} minutes.`,
  ],
  "invitation-spent": [
    "That invitation was already used, or has expired.",
    `It works once, for ${INVITATION_LIFETIME_DAYS} days. Ask an admin for a new one.`,
  ],
  "wrong-password": [
    "That name or password is wrong.",
    "If you have lost your password, ask an admin for a new invitation.",
  ],
  "too-many-tries": [
    "There were too many wrong passwords.",
    `Try again in ${LOCKOUT_MINUTES} minutes, or sign in another way.`,
  ],
  "weak-password": ["That password cannot be used.", `Choose one of ${PASSWORD_RULE}.`],
  "disk-full": [
    "Curfew's disk is full, so a sign-in cannot be recorded.",
    "Free some space on its machine, then try again. A link or an invitation is not used up.",
  ],
  "sso-failed": [
    "Single sign-on did not finish.",
    "Try again. If it keeps failing, the server's output has the cause.",
  ],
  "sso-stranger": [
    "You have no account here.",
    "Ask an admin to add you, with the email address that you signed in with.",
  ],
  "sso-unverified": [
    "Your provider has not verified your email address.",
    "Verify it there, or ask an admin for an invitation.",
  ],
} as const;

export type SignInProblem = keyof typeof SIGN_IN_PROBLEMS;

export function asProblem(key: unknown): SignInProblem | null {
  return typeof key === "string" && Object.hasOwn(SIGN_IN_PROBLEMS, key) ? (key as SignInProblem) : null;
}

/** Where to go after signing in: one of Curfew's own paths, and never another site. */
export function safeDestination(path: unknown): string {
  return typeof path === "string" && /^\/(?![/\\])[!-~]{0,2000}$/.test(path) ? path : "/";
}
