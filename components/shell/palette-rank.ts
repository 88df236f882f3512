import { foldCase } from "@/lib/util/fold-case";

function wordsOf(text: string): string[] {
  return foldCase(text).replace(/…$/, "").trim().split(/\s+/);
}

/**
 * Lower is a closer match, and null is none. Plain words, not fuzzy matching: "kill job-1" must not put some
 * other agent first. `also` can be searched for, but is no part of the entry's name.
 */
export function rankOf(search: string, text: string, also = ""): number | null {
  const typed = wordsOf(search);
  const own = wordsOf(text);
  const all = [...own, ...wordsOf(also)];
  const tests = [
    () => typed.join(" ") === own.join(" "),
    () => typed.every((word) => all.includes(word)),
    () => typed.every((word) => all.some((other) => other.startsWith(word))),
    () => typed.every((word) => all.some((other) => other.includes(word))),
  ];
  const rank = tests.findIndex((test) => test());
  return rank === -1 ? null : rank;
}
