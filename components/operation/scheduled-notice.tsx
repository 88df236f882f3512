import type { ReactNode } from "react";
import { formatDayAndTime } from "@/lib/model/schedule-wording";
import type { AgentView } from "@/lib/model/shapes/agents";
import { VERB_WORDS } from "@/lib/model/wording";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { ErrorNotice, Notice } from "../ui/notice";
import { Countdown } from "../ui/text";

/** An operation that waits for its time, and the way to call it off. */
export function ScheduledNotice({ operationId, verb, at, actor }: AgentView["scheduled"][number]): ReactNode {
  const cancel = useAction(useActions().cancelBlocked);
  const { label } = VERB_WORDS[verb];
  return (
    <Notice
      tone="accent"
      title={
        <>
          {label} is set for {formatDayAndTime(at)}, <Countdown to={at} />.
        </>
      }
    >
      <div className="flex flex-wrap items-center justify-between gap-2">
        <p>{actor.name} asked for it, and it is approved.</p>
        <IfAllowed to="settle blocked operations">
          <Button className="text-ink" busy={cancel.isPending} onClick={() => cancel.mutate(operationId)}>
            Cancel the {label.toLowerCase()}
          </Button>
        </IfAllowed>
      </div>
      <ErrorNotice error={cancel.error} />
    </Notice>
  );
}
