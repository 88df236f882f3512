import { expect, test } from "vitest";
import { describeNeeds } from "./tally";

/** "2 abc" needs two of a, b and c. */
function need(text: string) {
  const [missing, names] = text.split(" ");
  return { workspace: "w", missing: Number(missing), from: [...names].map((id) => ({ id, name: id })) };
}

test.each([
  [[], ""],
  [["2 abc"], "2 of a, b, c"],
  [["1 a", "2 abc"], "a, and b or c"],
  [["3 abcd", "1 a"], "a, and 2 of b, c, d"],
  [["1 a", "2 ab"], "a and b"],
  [["1 a", "1 abc"], "a"],
  [["1 abc", "1 ab"], "a or b"],
  [["1 ab", "2 abc"], "2 of a, b, c"],
  [["1 ab", "1 ab"], "a or b"],
  [["1 ab", "1 cd"], "a or b, and c or d"],
  [["1 ab", "1 bc"], "a or b, and b or c (someone who is named twice counts for both)"],
  [["1 a", "2 b"], "an admin's override, as too few of its approvers are left"],
])("the needs %j are told as %j", (needs, words) => {
  expect(describeNeeds(needs.map(need))).toBe(words);
});
