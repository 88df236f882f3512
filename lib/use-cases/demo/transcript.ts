import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { DemoEvent } from "@/lib/backends/harnesses/records/demo";

export const between = (low: number, high: number): number => Math.round(low + Math.random() * (high - low));

const EARLIER_MS = 7 * 86_400_000;
const PLAN_MINUTES = 300;

/** A demo agent's conversation, on disk. Its tokens are made up, and Curfew counts and prices them like any others. */
export class Transcript {
  constructor(
    private readonly file: string,
    private readonly model: string,
  ) {}

  add(event: DemoEvent, at = new Date()): void {
    fs.appendFileSync(this.file, `${JSON.stringify({ at, ...event })}\n`);
  }

  /** One response of the model. `size` is 1 for an ordinary one. */
  addUsage(size = 1, at = new Date()): void {
    const tokens = {
      input: size * between(5, 40),
      output: size * between(60, 250),
      cacheRead: size * between(12_000, 18_000),
      cacheWrite: size * between(200, 900),
    };
    this.add({ kind: "usage", id: randomUUID(), model: this.model, tokens }, at);
  }

  /** So that the chart has a week to show. A run that starts again adds none. */
  addEarlierUsage(responses: number): void {
    if (fs.existsSync(this.file)) return;
    const ages = Array.from({ length: responses }, () => between(600_000, EARLIER_MS));
    for (const age of ages.sort((a, b) => b - a)) this.addUsage(10, new Date(Date.now() - age));
  }

  addCall(tool: string, input: string, result: string, isError = false): void {
    const callId = randomUUID();
    this.add({ kind: "call", callId, tool, input });
    this.add({ kind: "result", callId, text: result, isError });
  }

  addPlan(usedPercent: number, resetsAt: number): void {
    this.add({ kind: "plan", windows: [{ usedPercent, minutes: PLAN_MINUTES, resetsAt }] });
  }

  subagent(name: string, model: string): Transcript {
    const folder = `${this.file}.subagents`;
    fs.mkdirSync(folder, { recursive: true });
    return new Transcript(path.join(folder, name), model);
  }

  /** Its latest prompts, calls and replies, a line each. */
  lastLines(count: number): string[] {
    const lines = fs.readFileSync(this.file, "utf8").trim().split("\n");
    return lines
      .map((line): DemoEvent => JSON.parse(line))
      .flatMap((event) => {
        if (event.kind === "call") return [`● ${event.tool} ${event.input}`];
        return event.kind === "prompt" ? [`» ${event.text}`] : event.kind === "reply" ? [event.text] : [];
      })
      .slice(-count);
  }
}
