import type { FoundName } from "@/db/types";

/** From the source that says least about what a person calls the agent, to the one that says most. */
const SOURCES: FoundName["source"][] = ["directory", "terminal", "session"];

/** Most repositories have one of these, so it tells no agent from another. */
const USUAL_BRANCH = /^(main|master|trunk|develop|dev)$/;

/** Leaves room for a number. */
const MAX_LENGTH = 100;

interface Clues {
  session?: string | undefined;
  terminal?: string | undefined;
  branch?: string | null | undefined;
  directory?: string | undefined;
}

function asName(text: string | null | undefined): string {
  const printable = (text ?? "").replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, " ");
  // A command line would read a leading dash as an option.
  return [...printable.replace(/^[\s-]+/, "")].slice(0, MAX_LENGTH).join("").trim();
}

export function nameFrom({ session, terminal, branch, directory }: Clues): FoundName | undefined {
  const place = branch && !USUAL_BRANCH.test(branch) ? branch : directory?.split("/").at(-1);
  const found: FoundName[] = [
    { source: "session", name: asName(session) },
    { source: "terminal", name: asName(terminal) },
    { source: "directory", name: asName(place) },
  ];
  return found.find(({ name }) => name);
}

/** A lesser source never replaces a better one, which may only be unreadable for a moment. */
export function replaces(found: FoundName, earlier: FoundName): boolean {
  const gain = SOURCES.indexOf(found.source) - SOURCES.indexOf(earlier.source);
  return gain > 0 || (gain === 0 && found.name !== earlier.name);
}

export function firstFreeName(wanted: string, taken: ReadonlySet<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}
