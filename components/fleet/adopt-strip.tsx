import { Import } from "lucide-react";
import { type ReactNode, useState } from "react";
import { plural } from "@/lib/util/format";
import { useAdoptable, useAdoptionSettings } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { Name } from "../ui/text";
import { agentsFirst, SessionTags } from "./adopt-dialog";
import { useWatchable, WatchAllButton } from "./found-agents";

const MAX_SHOWN = 3;

/** `isHeld` keeps the strip from appearing or disappearing while the pointer is on the rows below it. */
export function AdoptStrip({ isHeld }: { isHeld: boolean }): ReactNode {
  const { open } = useDialogs();
  const adoption = useAction(useActions().adopt);
  const isAuto = useAdoptionSettings().data?.auto;
  const watchable = useWatchable();
  // With automatic adoption on, only an agent CLI that will not join is worth a line.
  const sessions = agentsFirst(useAdoptable().data?.sessions ?? []).filter(
    ({ isBackground, isDismissed, isUncovered, mayJoin }) =>
      !isBackground && !isDismissed && (!isAuto || (isUncovered && !mayJoin)),
  );
  const [isShown, setIsShown] = useState(false);
  if (!isHeld && isShown !== sessions.length > 0) setIsShown(!isShown);
  if (!isShown) return null;

  const recognised = sessions.filter((session) => session.recognised);
  // Only agent CLIs are adopted without a dialog: the other panes may be someone's editor.
  const adoptAll = (): void =>
    recognised.length === sessions.length
      ? adoption.mutate({ sessions: recognised.map(({ id }) => id) })
      : open({ kind: "adopt" });
  return (
    <>
      <section
        aria-label="Sessions to adopt"
        className="flex min-h-10 items-center justify-end gap-x-2.5 gap-y-1 rounded-lg border border-accent/25 bg-accent/6 py-0.5 pr-1.5 max-sm:flex-wrap max-sm:py-1.5 pl-3"
      >
        <Import className="size-4 shrink-0 text-accent" />
        <button
          type="button"
          onClick={() => open({ kind: "adopt" })}
          className="shrink-0 font-medium hover:underline"
        >
          {watchable.length > 0
            ? `${plural(watchable.length, "agent")} found`
            : `${plural(sessions.length, "session")} not adopted`}
        </button>
        <ul className="flex h-8 min-w-0 flex-1 flex-wrap items-center gap-x-1.5 gap-y-4 overflow-hidden py-0.5 max-sm:invisible">
          {sessions.slice(0, MAX_SHOWN).map((session) => (
            <li
              key={session.id}
              title={[session.place, session.directory, session.conversationId].filter(Boolean).join("\n")}
              className="flex h-7 max-w-md items-center gap-1.5 rounded-md border bg-surface pl-2.5 text-xs"
            >
              <span className="truncate">
                <Name>{session.agentName ?? session.name}</Name>
              </span>
              <SessionTags session={session} />
              <Button
                variant="ghost"
                size="small"
                aria-label={`Adopt ${session.agentName ?? session.name}`}
                className="text-accent!"
                disabled={adoption.isPending}
                onClick={() => adoption.mutate({ sessions: [session.id] })}
              >
                Adopt
              </Button>
            </li>
          ))}
        </ul>
        <Button size="small" disabled={adoption.isPending || sessions.length === 0} onClick={adoptAll}>
          Adopt all{recognised.length < sessions.length && "…"}
        </Button>
        {watchable.length > 0 && <WatchAllButton size="small" />}
      </section>
      <ErrorNotice error={adoption.error} />
    </>
  );
}
