export const THEME_COOKIE = "curfew-theme";

type Theme = "system" | "light" | "dark";

/** It is a cookie so that the server's first paint is already in the right theme. */
export function chooseTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing on plain HTTP
  document.cookie = `${THEME_COOKIE}=${theme}; path=/; max-age=31536000; samesite=lax`;
}
