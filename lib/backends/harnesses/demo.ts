import { describedHarness } from "./described";
import type { Harness } from "./harness";
import { demoRecords } from "./records/demo";

/** The program of the demo fleet. */
export const demo: Harness = {
  ...describedHarness("demo", {
    programs: ["demo-agent"],
    oneOff: ["--headless"],
    prompt: /^> /,
    busy: /esc to interrupt\)$/,
    menu: /\[y\/n\]$/,
    interrupt: "Escape",
    decline: "Escape",
    handoff: "file",
    args: [],
    start: ["--session", "{conversation}"],
    resume: ["--resume", "{conversation}"],
    transcript: ".git/demo-{conversation}.jsonl",
  }),
  records: demoRecords,
  // Curfew gives a one-off run no conversation, so it has one of a fixed name.
  readSignal: ({ args }) =>
    args.includes("--headless")
      ? { activity: null, evidence: "", conversation: { id: "headless", file: null }, hasMessages: true }
      : null,
  // Nobody would wait five minutes to see one hang, and one that works never finishes its turn.
  limits: { silence: 15_000, turn: 1500 },
};
