import { describedHarness } from "./described";
import type { Harness } from "./harness";

/** The program of the demo fleet. */
export const demo: Harness = {
  ...describedHarness("demo", {
    programs: ["demo-agent"],
    oneOff: ["--headless"],
    prompt: /^> /,
    busy: /esc to interrupt\)$/,
    menu: /\[y\/n\]$/,
    interrupt: "Escape",
    handoff: "file",
    args: [],
    start: ["--session", "{conversation}"],
    resume: ["--resume", "{conversation}"],
    transcript: ".git/demo-{conversation}.txt",
  }),
  // Nobody would wait five minutes to see one hang, and one that works never finishes its turn.
  limits: { silence: 15_000, turn: 1500 },
};
