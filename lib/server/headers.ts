import { randomBytes } from "node:crypto";
import { IS_DEVELOPMENT } from "./development";

/** Scripts run only with this response's nonce, and nothing loads from another host. */
export function contentSecurityPolicy(): string {
  return [
    "default-src 'none'",
    `script-src 'nonce-${randomBytes(16).toString("base64")}' 'strict-dynamic'${IS_DEVELOPMENT ? " 'unsafe-eval'" : ""}`,
    // Terminal colours, charts and pop-up positions are inline styles.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export const SECURITY_HEADERS = {
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "same-origin",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
};
