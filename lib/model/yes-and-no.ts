import type { QuestionOption } from "./shapes/questions";

/** The choice that agrees to this once, and to nothing more. */
export function plainYes<Option extends Pick<QuestionOption, "label">>(
  options: Option[],
): Option | undefined {
  return options.find(({ label }) => /^(yes|yes, proceed|allow once)$/i.test(label));
}

/** The choice that refuses, and leaves the agent running. */
export function plainNo<Option extends Pick<QuestionOption, "label">>(options: Option[]): Option | undefined {
  return options.findLast(({ label }) => /^(no\b(?!.*\bexit)|reject)/i.test(label));
}
