import type { Command } from "commander";
import { withExamples } from "./flags";

/** For the commands whose own file gives none. */
const EXAMPLES: Record<string, string[]> = {
  serve: ["curfew serve --demo"],
  adopt: ["curfew adopt", "curfew adopt --all", "curfew adopt --auto on --within ~/src"],
  dismiss: ["curfew dismiss scratch", "curfew dismiss --interrupted"],
  set: ["curfew set auth --name login", "curfew set auth --budget 5usd"],
  read: ["curfew read auth --last 20"],
  wait: ["curfew wait auth --timeout 10m"],
  spend: ["curfew spend --since 7d --by day"],
  ls: ["curfew ls --workspace shop --json"],
  status: ["curfew status fix-auth"],
  hibernate: [
    "curfew hibernate issue-123 --yes",
    "curfew hibernate fix-auth --at 19:00 --after-turn",
    "curfew hibernate fix-auth --until-reset",
  ],
  interrupt: ["curfew interrupt fix-auth"],
  wake: [
    "curfew wake fix-auth",
    'curfew wake fix-auth --continue --at "tomorrow 08:00"',
    "curfew wake --interrupted",
    "curfew wake batch_9c1d0f3a7b2e4c58    # what that batch hibernated",
  ],
  pause: ['curfew pause issue-123 --reason "spec is changing"'],
  unpause: ["curfew unpause issue-123"],
  answer: ["curfew answer fix-auth", "curfew answer fix-auth no", "curfew answer deploy --text release-2"],
  tell: ['curfew tell fix-auth "rebase on main first"'],
  report: [
    'curfew report --activity working --task "running the tests"',
    "curfew report --model gpt-5 --input-tokens 1200 --output-tokens 300",
  ],
  rescue: ["curfew rescue fix-auth --branch saved-work"],
  operations: ["curfew operations show op_6b60210eeba46c89"],
};

export function addExamples(program: Command): void {
  for (const command of program.commands) {
    const examples = EXAMPLES[command.name()];
    if (examples) withExamples(command, ...examples);
  }
}
