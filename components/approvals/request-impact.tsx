import type { ReactNode } from "react";
import { ESCALATION_WORDS } from "@/lib/model/approval-wording";
import { extrasOf } from "@/lib/model/request-extras";
import type { AgentImpact } from "@/lib/model/shapes/impact";
import type { RequestView } from "@/lib/model/shapes/requests";
import { VERB_WORDS } from "@/lib/model/wording";
import { AgentStatus } from "../agent/agent-status";
import { useRequestImpact } from "../data/queries";
import { Skeleton } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import {
  fateOfWork,
  KeepsFact,
  Reach,
  Refusals,
  SparesFact,
  WorkAtRisk,
  wouldBlock,
} from "../verbs/impact-facts";
import { Stakes } from "../verbs/stakes";

function aboutWork({ verb, options, escalation }: RequestView, affected: AgentImpact[]): string {
  return verb === "kill" &&
    !options.allowDirty &&
    affected.some((impact) => wouldBlock(impact, escalation === "covered"))
    ? "The kill waits until this is committed, or a person says to go on."
    : `It goes ahead regardless. ${fateOfWork(affected)}`;
}

/** The preview that the requester saw, as it stands now. */
export function RequestImpact({ request }: { request: RequestView }): ReactNode {
  const { id, verb, targets, escalation } = request;
  const query = useRequestImpact(id);
  const impact = query.data?.impact;
  const trouble = query.error && (
    <Notice tone="warn" title="The preview could not be loaded, so this cannot be approved yet.">
      {query.error.message} Curfew keeps trying.
    </Notice>
  );
  if (!impact)
    return (
      trouble || (
        <div className="-mx-4">
          <Skeleton what="what this would do" lines={2} />
        </div>
      )
    );
  const affected = impact.agents.filter(({ refusal }) => !refusal);
  const only = targets.length === 1 ? affected[0]?.agent : undefined;
  const isStop = verb.endsWith("kill") || verb === "hibernate";
  const extras = extrasOf(request, impact);
  const gone = targets.filter((target) => !impact.agents.some(({ agent }) => agent.id === target.id));
  return (
    <>
      <Stakes affected={affected} />
      {extras.length > 0 && (
        <Notice tone="warn" title="Approving lets it">
          <ul className="wrap-anywhere list-disc pl-4">
            {extras.map((extra) => (
              <li key={extra}>{extra}</li>
            ))}
          </ul>
        </Notice>
      )}
      {affected.length > 0 && (
        <Facts>
          <Fact name={verb.endsWith("kill") ? "Ends" : `${VERB_WORDS[verb].label}s`}>
            <Reach affected={affected} />
          </Fact>
          <Fact name="Right now">
            {only && (
              <>
                <span className="flex">
                  <AgentStatus agent={only} />
                </span>
                <span className="block truncate text-muted text-xs">
                  <Name>{only.vitals?.lastOutput ?? ""}</Name>
                </span>
              </>
            )}
          </Fact>
          <Fact name="Paused by">
            {verb === "unpause" &&
              only?.gate &&
              `${only.gate.by.name}${only.gate.reason ? `: ${only.gate.reason}` : ""}`}
          </Fact>
          <Fact name="How">
            {verb === "pause" &&
              (affected.some(({ pauseBy }) => pauseBy === "stop")
                ? "By ending processes, not freezing them."
                : "By freezing in place.")}
          </Fact>
          {isStop && <KeepsFact affected={affected} />}
          <SparesFact impact={impact} />
          <Fact name="Skips">
            {verb === "force-kill" &&
              "The check for uncommitted work, the agent's handoff note, the warning and the time to exit by itself."}
          </Fact>
          <Fact name="If it hangs">{verb === "kill" && ESCALATION_WORDS[escalation]}</Fact>
          <Fact name="Leaves out">
            {gone.length > 0 && `${gone.map(({ name }) => name).join(", ")}: ended or started again since.`}
          </Fact>
        </Facts>
      )}
      {isStop && (
        <WorkAtRisk affected={affected}>
          <p className="text-xs">{aboutWork(request, affected)}</p>
        </WorkAtRisk>
      )}
      <Refusals impact={impact} />
      {trouble}
    </>
  );
}
