import type { Command } from "commander";
import type { Question } from "@/lib/model/shapes/questions";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { findAgent } from "../find-agent";
import { type CommonFlags, withCommonFlags } from "../flags";
import { answer, bold, dim, green, print, yellow } from "../output";

interface AnswerFlags extends CommonFlags {
  text?: string;
  question?: string;
}

function printQuestion(name: string, { id, text, options, takesText }: Question): void {
  for (const line of text.split("\n")) print(oneLine(line));
  print();
  for (const option of options) {
    const box = option.isTicked === null ? "" : option.isTicked ? "[x] " : "[ ] ";
    const detail = option.detail ? `  ${dim(oneLine(option.detail))}` : "";
    print(`  ${bold(option.id)}  ${box}${oneLine(option.label)}${detail}`);
  }
  const ways = [options.length > 0 && "OPTION", takesText && "--text TEXT"].filter(Boolean);
  const hints = ways.map((way) => `curfew answer ${name} ${way} --question ${id}`);
  if (options.length > 0) print();
  for (const hint of ways.length > 0 ? hints : [`curfew attach ${name}`]) print(dim(oneLine(hint)));
}

async function reply(target: string, option: string | undefined, flags: AnswerFlags): Promise<void> {
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  const { text, dryRun } = flags;
  if (option === undefined && text === undefined)
    return answer(flags, { question: agent.question }, ({ question }) =>
      question
        ? printQuestion(agent.name, question)
        : print(`${oneLine(agent.name)} is not asking a question.`),
    );
  const questionId = flags.question ?? agent.question?.id;
  const result = await client.call("POST /agents/:id/answer", {
    id: agent.id,
    option,
    text,
    questionId,
    dryRun,
  });
  if (!dryRun && !result.isConfirmed) process.exitCode = 1;
  await answer(flags, result, ({ question, answer: given, isConfirmed }) => {
    const start = dryRun ? "Would answer" : `${isConfirmed ? green("✓") : yellow("?")} Answered`;
    print(
      `${start} ${bold(oneLine(agent.name))}: ${oneLine(`${question.summary} → ${given ?? "(hidden)"}`)}`,
    );
    if (!dryRun && !isConfirmed)
      print("The question is still on its screen. Look at it before you answer again.");
  });
}

export function addAnswerCommand(program: Command): void {
  withCommonFlags(program.command("answer <agent> [option]"), "workspace", "service")
    .description("answer an agent's question, by a choice's id or label; with no answer, show the question")
    .option("--text <text>", "type this as the answer")
    .option("--question <id>", "only if it is still asking this question")
    .action(reply);
}
