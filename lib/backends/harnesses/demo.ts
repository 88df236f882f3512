import { describedHarness } from "./described";
import type { Harness } from "./harness";

/** The program of the demo fleet. */
export const demo: Harness = describedHarness("demo", {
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
});
