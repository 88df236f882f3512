import { expect, test } from "vitest";
import type { AgentRow, OperationRow } from "@/db/schema";
import { summarise } from "./verbs";

const ENDED = "Ended 1 process and freed 1 MB.";

test.each([
  ["cgroup", `${ENDED} Stopped 1 container. Nothing is left running.`],
  ["portable", `${ENDED} Stopped 1 container. Nothing is left running.`],
  ["container", `${ENDED} Nothing is left running.`],
  ["pod", `${ENDED} Nothing is left running.`],
  ["service", "The backend says that it has ended."],
])("a stored receipt with %s containment is summarised as it was released", (containment, summary) => {
  const operation = {
    verb: "kill",
    options: {},
    steps: [{ name: "terminate", status: "succeeded", detail: "The backend says that it has ended." }],
    receipt: {
      containment,
      processes: [{ pid: 2, name: "agent", memoryBytes: 2 ** 20 }],
      containers: [{ id: "c", name: "box" }],
    },
  };
  expect(summarise(operation as OperationRow, { phase: "terminated" } as AgentRow)).toBe(summary);
});
