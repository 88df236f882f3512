import type { Command } from "commander";
import { describeAsk, describeNeverSignedIn, ESCALATION_WORDS } from "@/lib/model/approval-wording";
import { extrasOf } from "@/lib/model/request-extras";
import type { RequestView } from "@/lib/model/shapes/requests";
import { formatSpend, sumSpend } from "@/lib/model/spend";
import { shortTask } from "@/lib/model/task";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { capitalise, formatAge } from "@/lib/util/format";
import { everyPage } from "@/lib/util/query";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { printTaskAndSpend } from "../describe-agent";
import { printImpact } from "../describe-impact";
import { type CommonFlags, UsageError, withCommonFlags, withExamples, withWorkspaceFilter } from "../flags";
import { answer, formatTime, print, printTable } from "../output";
import { confirmOrThrow, hasTerminal } from "../prompt";

interface ReviewFlags extends CommonFlags {
  comment?: string;
  override?: boolean;
}

/** An agent can take any name, a person's too, so it is always marked. */
function requesterOf({ actor }: RequestView): string {
  return actor.type === "person" ? actor.name : `${actor.name} (${actor.type})`;
}

function standingOf({ status, waitingFor, neverSignedIn, expiresAt, summary }: RequestView): string {
  return status === "pending"
    ? `waits for ${waitingFor}; ${formatAge(Date.parse(expiresAt) - Date.now())} left${neverSignedIn.length > 0 ? `.${describeNeverSignedIn(neverSignedIn)}` : ""}`
    : `${status}. ${summary}`;
}

/** The task of a lone target, and the spend and alerts of all. */
function aboutTargets({ targets }: RequestView): string {
  const spend = sumSpend(targets.map((target) => target.spend));
  const alerts = unique(targets.flatMap((target) => target.alerts.map(({ kind }) => kind)));
  const task = targets.length === 1 && targets[0]?.task;
  return [task && shortTask(task, 40), spend && formatSpend(spend), ...alerts].filter(Boolean).join(" · ");
}

async function list(flags: CommonFlags & { all?: boolean }): Promise<void> {
  const client = new Client();
  const found = await everyPage("requests", (cursor) =>
    client.call("GET /requests", { status: flags.all ? "all" : "pending", cursor }),
  );
  const requests = found.filter(({ workspaces }) => !flags.workspace || workspaces.includes(flags.workspace));
  await answer(flags, { requests, next: null }, () => {
    if (requests.length === 0) return print(flags.all ? "No requests." : "No requests are pending.");
    const hasAbout = requests.some(aboutTargets);
    const rows = requests.map((request) => [
      request.id,
      requesterOf(request),
      [describeAsk(request), ...extrasOf(request)].join(", and "),
      ...(hasAbout ? [aboutTargets(request)] : []),
      standingOf(request),
      request.reason ?? "",
    ]);
    return printTable(rows, [
      "ID",
      "FROM",
      "ASKS TO",
      ...(hasAbout ? ["TASK AND SPEND"] : []),
      "STATUS",
      "REASON",
    ]);
  });
}

async function describe(client: Client, request: RequestView): Promise<void> {
  const { id, channel, createdAt, reason, reviews, verb, escalation, options, status } = request;
  const hasImpact = status === "pending" && (await client.call("GET /me")).actor.type === "person";
  const impact = hasImpact ? (await client.call("GET /requests/:id/impact", { id })).impact : undefined;
  await printTable([
    ["Request", `${id}: ${describeAsk(request)}`],
    ["From", `${requesterOf(request)}, through ${channel} at ${formatTime(createdAt)}`],
    ["Reason", reason ?? "None given"],
    ["Status", standingOf(request)],
    ...(verb === "kill" ? [["Force", ESCALATION_WORDS[escalation]]] : []),
    ...extrasOf(request, impact).map((extra) => ["It may", `${capitalise(extra)}.`]),
    ...reviews.map(({ by, approves, comment }) => [
      approves ? "Approved" : "Rejected",
      `by ${by.name}${comment ? `: ${comment}` : ""}`,
    ]),
  ]);
  if (impact) {
    print();
    return printImpact(impact, { withApproval: false, chosenContainers: options.containers });
  }
  for (const target of request.targets.filter(({ task, spend }) => task || spend)) {
    print(`\n${oneLine(target.name)}`);
    printTaskAndSpend(target);
  }
}

async function show(id: string, flags: CommonFlags): Promise<void> {
  const client = new Client();
  await answer(flags, await client.call("GET /requests/:id", { id }), ({ request }) =>
    describe(client, request),
  );
}

async function decide(
  id: string,
  decision: "approve" | "reject" | "cancel",
  flags: ReviewFlags,
): Promise<void> {
  if (flags.dryRun) return show(id, flags);
  const client = new Client();
  const comment = flags.comment ?? flags.reason;
  if (flags.override && !comment)
    throw new UsageError("An override needs a reason.", "Give one with --reason.");
  if (decision === "approve" && hasTerminal() && !flags.yes && !flags.json) {
    const { request } = await client.call("GET /requests/:id", { id });
    if (request.whyNotReview && !flags.override)
      throw new CurfewError("PERMISSION_DENIED", request.whyNotReview, `It waits for ${request.waitingFor}.`);
    await describe(client, request);
    if (request.status === "pending") await confirmOrThrow("Approve?");
  }
  const decided = await (flags.override && comment
    ? client.call("POST /requests/:id/override", { id, reason: comment })
    : client.call(`POST /requests/:id/${decision}`, { id, comment }));
  await answer(flags, decided, ({ request }) => {
    print(
      oneLine(
        request.summary ??
          `Your approval is on record. It still waits for ${request.waitingFor}.${describeNeverSignedIn(request.neverSignedIn)}`,
      ),
    );
    if (request.status === "approved")
      print(`The ${request.verb} is under way. Follow it with: curfew log --request ${id}`);
  });
}

export function addApprovalCommands(program: Command): void {
  const decision = (parent: Command, name: "approve" | "reject" | "cancel", description: string): Command =>
    withCommonFlags(
      parent.command(`${name} <id>`),
      "dryRun",
      ...(name === "approve" ? (["yes", "reason"] as const) : []),
    )
      .description(description)
      .option("-m, --comment <text>", "for the requester and the log")
      .action((id: string, flags: ReviewFlags) => decide(id, name, flags));

  const requests = withWorkspaceFilter(withCommonFlags(program.command("requests [id]")))
    .description("list the requests that wait for approval, or show one with its impact")
    .enablePositionalOptions()
    .option("-a, --all", "decided ones too")
    .action((id: string | undefined, flags: CommonFlags) => (id ? show(id, flags) : list(flags)));
  decision(requests, "cancel", "take back your own request");
  withExamples(
    decision(program, "approve", "approve a request").option(
      "--override",
      "as an admin, let it through without its approvers; needs --reason",
    ),
    'curfew approve req_4f2a9c0d11e87b35 --comment "go ahead"',
    'curfew approve req_4f2a9c0d11e87b35 --override --reason "nobody is awake"',
  );
  withExamples(
    decision(program, "reject", "reject a request"),
    'curfew reject req_4f2a9c0d11e87b35 --comment "it is nearly done"',
  );
}
