import { type ReactNode, useRef } from "react";
import { whyUnavailable } from "@/lib/model/availability";
import type { AgentImpact } from "@/lib/model/shapes/impact";
import { listSome } from "@/lib/util/format";
import { useFleetImpact } from "../data/queries";
import { useActions } from "../data/session";
import { useDialogs } from "../shell/dialogs";
import { Choice, TextField } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import { useForm } from "../ui/use-form";
import { Alternative, fateOfWork, KeepsFact, Reach, SparesFact, WorkAtRisk } from "./impact-facts";
import { VerbShell } from "./verb-shell";

const isAsleep = ({ agent }: AgentImpact): boolean => agent.phase === "hibernated";
const canSleep = ({ agent }: AgentImpact): boolean => !whyUnavailable("hibernate", agent);

/** Its list is live, and it stops what the list shows when it is confirmed. */
export function StopAllDialog(): ReactNode {
  const { open, openVerb } = useDialogs();
  const { stopFleet } = useActions();
  const { values, set, bind } = useForm({
    force: false,
    includeServices: false,
    includeProtected: false,
    allowDirty: false,
    typed: "",
  });
  const { typed, ...choices } = values;
  const { force, includeServices, includeProtected, allowDirty } = choices;
  const verb = force ? "force-kill" : "kill";
  const preview = useFleetImpact({ verb, includeServices, includeProtected });
  const confirmed = useRef<string[]>(undefined);
  return (
    <VerbShell
      verb={verb}
      preview={preview}
      wholeFleet={{
        title: "Stop all",
        send: async (reason, includeUnadopted) => {
          // Including more agents afterwards must not reach one that has started since the confirmation.
          const shown = confirmed.current ?? preview.data?.impact.agents.map(({ agent }) => agent.id);
          const result = await stopFleet({ ...choices, reason, includeUnadopted, shown });
          if ("data" in result) confirmed.current = shown;
          return result;
        },
        coversUnadopted: "stop",
      }}
      description="Kills every agent in every workspace for good, the sleeping and paused ones too. Each gets the same checks as if it were killed alone."
      needsReason={force}
      // The person types "all" and not a count, which would keep changing while a runaway tree spawns.
      isArmed={!preview.isPlaceholderData && (!force || typed.trim().toLowerCase() === "all")}
      choices={
        <div className="flex flex-wrap gap-x-5 gap-y-2">
          <Choice checked={includeServices} onChange={(isOn) => set({ includeServices: isOn })}>
            Services too
          </Choice>
          <Choice checked={includeProtected} onChange={(isOn) => set({ includeProtected: isOn })}>
            Protected agents too
          </Choice>
          <Choice checked={force} onChange={(isOn) => set({ force: isOn })}>
            By force
          </Choice>
        </div>
      }
      safeguard={
        force && (
          <TextField
            mono
            label={
              <>
                Type <Name>all</Name> to confirm
              </>
            }
            {...bind("typed")}
          />
        )
      }
    >
      {(affected, impact) => (
        <>
          <Facts>
            <Fact name="Ends">
              <Reach affected={affected} />
            </Fact>
            <Fact name="Asleep now">
              {affected.some(isAsleep) && (
                <>
                  <Name>
                    {listSome(
                      affected.filter(isAsleep).map(({ agent }) => agent.name),
                      10,
                    )}
                  </Name>
                  , which can then no longer be woken.
                </>
              )}
            </Fact>
            <Fact name="Skips">
              {force && "The work check, the handoff, the warning and the grace period."}
            </Fact>
            <KeepsFact affected={affected} />
            <SparesFact impact={impact} />
          </Facts>
          <WorkAtRisk affected={affected}>
            {force ? (
              <p className="text-xs">{fateOfWork(affected)}</p>
            ) : (
              <div className="text-ink">
                <Choice
                  checked={allowDirty}
                  onChange={(isOn) => set({ allowDirty: isOn })}
                  hint="Otherwise these wait until their work is committed, and the others go ahead."
                >
                  Go ahead anyway and keep rescue snapshots
                </Choice>
              </div>
            )}
          </WorkAtRisk>
          {affected.some(canSleep) && (
            <Alternative
              question="Want them back tomorrow, with their conversations?"
              action="Hibernate them instead"
              onChoose={() =>
                openVerb(
                  "hibernate",
                  affected.filter(canSleep).map(({ agent }) => agent),
                )
              }
            />
          )}
          <Alternative
            question="Need everything to stop this second, and come back later?"
            action="Pause all instead"
            onChoose={() => open({ kind: "pause-all" })}
          />
        </>
      )}
    </VerbShell>
  );
}
