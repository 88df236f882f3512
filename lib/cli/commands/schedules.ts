import { type Command, Option } from "commander";
import { SCHEDULE_VERBS, type ScheduleVerb } from "@/db/types";
import type { AnswerOf, InputOf } from "@/lib/api/calls";
import { describeSchedule, formatDayAndTime } from "@/lib/model/schedule-wording";
import type { ScheduleView } from "@/lib/model/shapes/schedules";
import { ownTimeZone } from "@/lib/util/clock";
import { formatCountdown, plural } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, scopeOf, withCommonFlags, withExamples } from "../flags";
import { answer, bold, print, yellow } from "../output";

interface TermFlags
  extends CommonFlags,
    Partial<Record<"stop" | "wake" | "days" | "wakeDays" | "zone" | "name", string>> {
  verb?: ScheduleVerb;
  continue?: boolean;
  allWorkspaces?: boolean;
}

function printSchedule(schedule: ScheduleView): void {
  const { name, nextStopAt, nextWakeAt, skippedAt, putOffFrom, asleep } = schedule;
  print(`${bold(oneLine(name))}: ${oneLine(describeSchedule(schedule))}`);
  // In the schedule's zone, like the line above, which need not be the reader's.
  const at = (time: string): string =>
    `${formatDayAndTime(time, schedule.zone)}, ${formatCountdown(Date.parse(time) - Date.now())}`;
  if (asleep > 0 && nextWakeAt) print(`  Brings back ${plural(asleep, "agent")}: ${at(nextWakeAt)}`);
  if (skippedAt) print(`  Skipped: ${at(skippedAt)}`);
  print(`  Next stop${putOffFrom ? ", put off" : ""}: ${at(nextStopAt)}`);
}

function printWarning({ warning }: AnswerOf<"POST /schedules">): void {
  if (warning) print(`${yellow("!")} ${oneLine(warning)}`);
}

function show(flags: CommonFlags, answered: AnswerOf<"POST /schedules">): Promise<void> {
  return answer(flags, answered, ({ schedule }) => {
    printSchedule(schedule);
    printWarning(answered);
  });
}

async function list(flags: CommonFlags): Promise<void> {
  await answer(flags, await new Client().call("GET /schedules"), ({ schedules }) => {
    if (schedules.length === 0) print("There are no schedules. Add one with `curfew schedules add`.");
    schedules.forEach(printSchedule);
  });
}

function termsOf(flags: TermFlags): Omit<InputOf<"PATCH /schedules/:id">, "id"> {
  const { stop, wake, days, wakeDays, zone, verb, reason } = flags;
  const workspace = flags.allWorkspaces ? null : flags.workspace;
  return {
    stop,
    wake: wake === "none" ? null : wake,
    days,
    wakeDays,
    zone,
    verb,
    reason,
    workspace,
    continue: flags.continue,
  };
}

async function add(name: string, flags: TermFlags & { stop: string }): Promise<void> {
  const workspace = flags.allWorkspaces ? null : (await scopeOf(flags)).workspace;
  // The caller's zone, which need not be the server's.
  const zone = flags.zone ?? ownTimeZone();
  await show(
    flags,
    await new Client().call("POST /schedules", {
      ...termsOf(flags),
      name,
      stop: flags.stop,
      workspace,
      zone,
    }),
  );
}

async function change(id: string, flags: TermFlags): Promise<void> {
  await show(
    flags,
    await new Client().call("PATCH /schedules/:id", { ...termsOf(flags), id, name: flags.name }),
  );
}

async function remove(id: string, flags: CommonFlags): Promise<void> {
  await answer(
    flags,
    await new Client().call("DELETE /schedules/:id", { id, reason: flags.reason }),
    (removed) => {
      print(oneLine(`Removed the schedule ${removed.schedule.name}.`));
      printWarning(removed);
    },
  );
}

function withTerms(command: Command, { needsStop }: { needsStop: boolean }): Command {
  return withCommonFlags(command, "workspace")
    .addOption(new Option("--stop <when>", "a time of day, such as 19:00").makeOptionMandatory(needsStop))
    .option("--wake <when>", "when to bring them back, or none")
    .option("--days <days>", "such as weekdays or mon-thu (default: daily)")
    .option("--wake-days <days>", "the days of the wake, where they are not those of the stop")
    .option("--zone <zone>", "a time zone, such as Europe/Berlin (default: this machine's)")
    .addOption(new Option("--verb <verb>", "how to stop them (default: hibernate)").choices(SCHEDULE_VERBS))
    .addOption(
      new Option("--all-workspaces", "every workspace, whatever curfew.yaml says").conflicts("workspace"),
    )
    .option("--continue", "at the wake, tell those that had not finished their turn to carry on (default)")
    .option("--no-continue", "leave them at their prompts");
}

export function addScheduleCommands(program: Command): void {
  const schedules = withCommonFlags(program.command("schedules"))
    .description("stop agents at set times, and bring them back")
    .enablePositionalOptions()
    .action(list);
  withExamples(
    schedules,
    "curfew schedules add evening --stop 19:00 --wake 08:00 --days weekdays",
    "curfew schedules put-off evening --by 1h",
    "curfew schedules skip evening",
  );
  const changing = (usage: string, description: string): Command =>
    refuseDryRun(schedules.command(usage).description(description));
  withTerms(changing("add <name>", "add a schedule"), { needsStop: true }).action(add);
  withTerms(changing("change <name>", "change one"), { needsStop: false })
    .option("--name <name>", "rename it")
    .action(change);
  withCommonFlags(changing("remove <name>", "remove one, and leave the agents as they are"), "reason").action(
    remove,
  );
  withCommonFlags(changing("skip <name>", "leave out its next stop"), "reason")
    .option("--undo", "take back a skip or a delay")
    .action(async (id: string, flags: CommonFlags & { undo?: boolean }) =>
      show(
        flags,
        await new Client().call("POST /schedules/:id/skip", { id, undo: flags.undo, reason: flags.reason }),
      ),
    );
  withCommonFlags(changing("put-off <name>", "delay its next stop"), "reason")
    .option("--by <duration>", "how long (default: 30m)")
    .action(async (id: string, flags: CommonFlags & { by?: string }) =>
      show(
        flags,
        await new Client().call("POST /schedules/:id/put-off", { id, by: flags.by, reason: flags.reason }),
      ),
    );
}
