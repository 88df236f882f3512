import type { Harness } from "@/lib/backends/harnesses/harness";
import { readQuestion } from "@/lib/backends/harnesses/questions/read";
import type { Asked } from "@/lib/backends/harnesses/questions/types";
import { readScreen } from "@/lib/backends/harnesses/screen";
import type { Question } from "@/lib/model/shapes/questions";
import { newSecret } from "@/lib/util/ids";

const MAX_SUMMARY_LENGTH = 200;

/** Gives one run's question an id that lasts as long as that question is on its screen, and is never used again. */
export class OpenQuestion {
  private last: { screen: string; asked: Asked } | null = null;

  constructor(private readonly reading: { question?: Question | null }) {}

  /** Null where its screen cannot be read. */
  see(harness: Harness, screen: string | null): Asked | null {
    if (!screen) return this.close();
    if (screen === this.last?.screen) return this.last.asked;
    // A CLI says that it waits a moment before its dialog replaces its input box, and a moment after.
    if (harness.dialogs && readScreen(harness, screen).input) return this.close();
    const asked = readQuestion(harness, screen);
    const { text, summary, isSummaryWhole, isSecret, choices, beforeText, identity } = asked;
    const known = identity === this.last?.asked.identity ? this.reading.question?.id : undefined;
    this.last = { screen, asked };
    this.reading.question = {
      id: known ?? `q_${newSecret().slice(0, 12)}`,
      text,
      summary: summary.slice(0, MAX_SUMMARY_LENGTH),
      isSummaryWhole: isSummaryWhole && summary.length <= MAX_SUMMARY_LENGTH,
      options: choices.map(({ stroke: _, ...option }) => option),
      takesText: beforeText !== null,
      isSecret,
    };
    return asked;
  }

  close(): null {
    this.last = null;
    this.reading.question = null;
    return null;
  }
}
