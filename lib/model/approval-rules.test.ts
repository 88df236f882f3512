import { expect, test } from "vitest";
import { implies, requirementsOf } from "./approval-rules";

const need = (quorum, approvers = null) => ({ workspace: "w", quorum, approvers });

test.each([
  ["the rule's approvers come first", { quorum: 1, approvers: ["a"] }, ["b"], [need(1, ["a"])]],
  ["then the managers", { quorum: 1, approvers: [] }, ["b"], [need(1, ["b"])]],
  ["then anyone", { quorum: 2, approvers: [] }, [], [need(2)]],
  ["the only manager's own request goes to anyone", { quorum: 1, approvers: [] }, ["me"], [need(1)]],
  ["others make up for the requester", { quorum: 2, approvers: ["me", "a"] }, [], [need(1, ["a"]), need(2)]],
  ["no more are asked for than there are", { quorum: 5, approvers: [] }, [], [need(3)]],
  ["a quorum of none asks nobody", { quorum: 0, approvers: ["a"] }, [], []],
])("%s", (_, rule, managers, expected) => {
  expect(requirementsOf({ name: "w", managers, rules: {} }, rule, ["a", "b", "c"])).toEqual(expected);
});

test.each([
  [[need(1)], [need(1)], true],
  [[need(2, ["a", "b"])], [need(1)], true],
  [[], [], true],
  [[need(1)], [need(2)], false],
  [[need(1)], [need(1, ["a"])], false],
  [[need(1, ["a", "b"])], [need(1, ["a"])], false],
  [[], [need(1)], false],
])("meeting %j also meets %j: %s", (met, wanted, expected) => {
  expect(implies(met, wanted)).toBe(expected);
});
