export const MISSING_VARIABLES_HINT =
  "An admin can set that where Curfew starts and restart it, or take it out of the template.";

export function describeMissingVariables(names: string[]): string {
  return `Curfew's server has no ${names.join(" or ")} to pass on.`;
}
