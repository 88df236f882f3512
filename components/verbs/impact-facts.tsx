import { Fragment, type ReactNode } from "react";
import { hasEnded } from "@/lib/model/phases";
import type { AgentImpact, Impact } from "@/lib/model/shapes/impact";
import { groupBy, sumBy, unique } from "@/lib/util/collections";
import { formatBytes, listSome, plural, processCount } from "@/lib/util/format";
import { ChangedFiles } from "../agent/changed-files";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Notice } from "../ui/notice";
import { Fact } from "../ui/panel";
import { Directory, Name } from "../ui/text";
import { type Affected, containersOf } from "./stakes";
import { StaleWork } from "./stale-work";

export function memoryOf(affected: AgentImpact[]): string {
  return formatBytes(
    sumBy(
      affected.flatMap(({ processes }) => processes),
      ({ memoryBytes }) => memoryBytes,
    ),
  );
}

function Names({ affected }: Affected): ReactNode {
  return affected.map(({ agent }, index) => (
    <Fragment key={agent.id}>
      {index > 0 && ", "}
      <Name>{agent.name}</Name>
    </Fragment>
  ));
}

/** Every agent by name, then its processes and ports. */
export function Reach({ affected }: Affected): ReactNode {
  const children = affected.filter(({ named }) => !named);
  const processes = affected.flatMap((impact) => impact.processes);
  const programs = [...groupBy(processes, ({ name }) => name)].map(([name, group]) =>
    group.length > 1 ? `${name} ×${group.length}` : name,
  );
  const containers = containersOf(affected, "proven");
  const ports = unique(processes.flatMap((process) => process.ports ?? [])).map(String);
  return (
    <>
      <div ref={focusIfScrolling} className="max-h-24 overflow-y-auto">
        <Names affected={affected.filter(({ named }) => named)} />
        {children.length > 0 && (
          <>
            {" "}
            and {plural(children.length, "child agent")}: <Names affected={children} />
          </>
        )}
      </div>
      {processes.length > 0 && (
        <div className="text-muted">
          {processCount(processes.length)} ({listSome(programs, 4)})
          {ports.length > 0 && ` · port ${listSome(ports)}`}
        </div>
      )}
      {containers.length > 0 && (
        <div ref={focusIfScrolling} className="max-h-24 overflow-y-auto text-muted">
          {plural(containers.length, "container")} (
          <Name>{containers.map(({ name }) => name).join(", ")}</Name>)
        </div>
      )}
    </>
  );
}

export function KeepsFact({ affected: all }: Affected): ReactNode {
  const affected = all.filter(({ loss }) => !loss?.takesWork);
  const places = [...groupBy(affected, ({ agent }) => agent.directory).values()].flatMap((group) =>
    group.slice(0, 1),
  );
  const [first] = places;
  if (!first) return null;
  const { work } = first;
  const unpushed = sumBy(places, (place) => (place.work.state === "repository" ? place.work.unpushed : 0));
  const snapshots = places.filter((place) => place.work.state === "repository").length;
  return (
    <Fact name="Keeps">
      {places.length > 1 ? `All ${places.length} directories` : <Directory path={first.agent.directory} />}
      {places.length === 1 && work.state === "repository" && work.branch && (
        <>
          {" "}
          on branch <Name>{work.branch}</Name>
        </>
      )}
      <div className="text-muted">
        {[
          unpushed > 0 && plural(unpushed, "unpushed commit"),
          affected.some(({ resumable }) => resumable) && "the conversation",
          "the last screen",
          snapshots > 0 && plural(snapshots, "rescue snapshot"),
        ]
          .filter(Boolean)
          .join(" · ")}
      </div>
    </Fact>
  );
}

export function SparesFact({ impact }: { impact: Impact }): ReactNode {
  const agents = impact.spared.map(({ name, reason }) => `${name}, because ${reason}.`);
  const spared = impact.agents.flatMap(({ sparedProcesses }) => sparedProcesses);
  const processes = [...groupBy(spared, ({ reason }) => reason)].map(
    ([reason, some]) => `${unique(some.map(({ name, pid }) => `${name} (${pid})`)).join(", ")}. ${reason}`,
  );
  const notes = impact.agents.flatMap(({ leavesRunning }) => leavesRunning ?? []);
  const containers = containersOf(impact.agents, "spared").map(
    ({ name, reason }) => `The container ${name}, because ${reason}.`,
  );
  const lines = unique([...agents, ...processes, ...containers, ...notes]);
  return <Fact name="Spares">{lines.length > 0 && lines.map((line) => <div key={line}>{line}</div>)}</Fact>;
}

export function Refusals({ impact }: { impact: Impact }): ReactNode {
  return impact.agents.map(
    ({ agent, refusal }) =>
      refusal && (
        <Notice key={agent.id} tone="warn" title={refusal.message}>
          {refusal.hint}
        </Notice>
      ),
  );
}

function riskTitle({ work, otherWork, loss, agent: { openTasks } }: AgentImpact): string {
  return [
    work.state === "unreadable" && `Its work could not be checked: ${work.cause}`,
    work.state === "repository" && work.underWay && `A ${work.underWay} is under way`,
    work.state === "repository" && work.fileCount > 0 && plural(work.fileCount, "uncommitted file"),
    work.state === "repository" &&
      loss?.takesWork &&
      Boolean(work.unpushed) &&
      plural(work.unpushed ?? 0, "unpushed commit"),
    otherWork.length > 0 && "Unfinished work where it was before",
    openTasks.length > 0 && `${plural(openTasks.length, "open task")}: ${listSome(openTasks, 3)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Uncommitted work, file by file. `children` says what this verb does about it. */
export function WorkAtRisk(props: Affected & { children: ReactNode }): ReactNode {
  return (
    <>
      <KnownRisks {...props} />
      <StaleWork affected={props.affected} />
    </>
  );
}

function isAtRisk({ risk, staleWork, otherWork, agent }: AgentImpact): boolean {
  const isOnlyUnchecked =
    staleWork?.checkedAt === null && otherWork.length === 0 && agent.openTasks.length === 0;
  return risk !== null && !isOnlyUnchecked;
}

function KnownRisks({ affected, children }: Affected & { children: ReactNode }): ReactNode {
  const atRisk = affected.filter(isAtRisk);
  const [only] = affected.length === 1 ? atRisk : [];
  if (atRisk.length === 0) return null;
  return (
    <Notice
      tone="warn"
      title={only ? riskTitle(only) : `Unfinished work in ${plural(atRisk.length, "agent")}`}
    >
      <div ref={focusIfScrolling} className="max-h-52 space-y-2 overflow-y-auto pt-1">
        {atRisk.map((impact) => (
          <div key={impact.agent.id} className="space-y-1">
            {!only && (
              <p className="text-xs">
                <span className="font-medium text-ink">
                  <Name>{impact.agent.name}</Name>
                </span>{" "}
                · {riskTitle(impact)}
              </p>
            )}
            {impact.work.state === "repository" && <ChangedFiles work={impact.work} />}
            {impact.sharedWith.length > 0 && (
              <p className="text-xs">
                The directory is shared with {listSome(impact.sharedWith)}, whose changes these may be.
              </p>
            )}
            {impact.otherWork.map(({ directory, work, sharedWith }) => (
              <Fragment key={directory}>
                <p className="pt-1 text-xs">
                  In <Directory path={directory} />
                  {sharedWith.length > 0 && `, shared with ${listSome(sharedWith)}`}
                  {work.state === "unreadable" && `, which could not be checked: ${work.cause}`}
                </p>
                {work.state === "repository" && <ChangedFiles work={work} />}
              </Fragment>
            ))}
          </div>
        ))}
      </div>
      {children}
    </Notice>
  );
}

export function Alternative({
  question,
  action,
  onChoose,
}: {
  question: string;
  action: string;
  onChoose(): void;
}): ReactNode {
  return (
    <p className="text-muted">
      {question}{" "}
      <button type="button" onClick={onChoose} className="font-medium text-accent hover:underline">
        {action}
      </button>
    </p>
  );
}

/** Where uncommitted work ends up if the verb goes ahead. */
export function fateOfWork(affected: AgentImpact[]): string {
  return affected.some(({ risk, loss }) => risk && loss?.takesWork)
    ? "Where the disk is destroyed, the rescue snapshot will be the only copy."
    : "This stays on disk, and goes into the rescue snapshot.";
}

/** A graceful kill would wait for its work. */
export function wouldBlock(impact: AgentImpact, mayEscalate: boolean): boolean {
  const { work, otherWork, sharedWith, cannotBeAsked, agent } = impact;
  const escalates = mayEscalate && !cannotBeAsked && agent.activity === "unresponsive";
  const isOnlyElsewhere =
    otherWork.length > 0 && work.state === "repository" && work.fileCount === 0 && !work.underWay;
  const sharings = [...(isOnlyElsewhere ? [] : [sharedWith]), ...otherWork.map((other) => other.sharedWith)];
  const isOwn = sharings.some((names) => names.length === 0) || agent.openTasks.length > 0;
  return isAtRisk(impact) && !escalates && !hasEnded(agent) && isOwn;
}
