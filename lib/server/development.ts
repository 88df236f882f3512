/** Set by `npm run dev`: Next.js then compiles pages on demand, and reloads them as they are edited. */
export const IS_DEVELOPMENT = Boolean(process.env.CURFEW_DEV);
