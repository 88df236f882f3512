import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { VERB_WORDS } from "@/lib/model/wording";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { VERB_ICONS, verbsAmong } from "../verbs/verb-buttons";
import { isSelectable, type Row } from "./arrange";
import type { Selection } from "./use-selection";

export function SelectionBar({
  agents,
  rows,
  selection,
}: {
  agents: AgentView[];
  rows: Row[];
  selection: Selection;
}): ReactNode {
  const { openVerb } = useDialogs();
  const selected = agents.filter((agent) => selection.ids.has(agent.id) && isSelectable(agent));
  if (selected.length === 0) return null;
  const shown = new Set(rows.map(({ agent }) => agent.id));
  const hidden = selected.filter(({ id }) => !shown.has(id)).length;
  return (
    <div className="pointer-events-none fixed inset-x-3 bottom-12 z-30 flex justify-center">
      <section
        aria-label="Selection"
        className="pointer-events-auto flex flex-wrap items-center justify-center gap-1 rounded-xl border border-line-strong bg-raised p-1.5 pl-4 shadow-2xl motion-safe:animate-rise"
      >
        <p className="mr-2 font-medium tabular-nums">
          {selected.length} selected
          {hidden > 0 && <span className="font-normal text-warn">, {hidden} hidden by the filter</span>}
        </p>
        {verbsAmong(selected).map(({ verb, targets }) => {
          const Icon = VERB_ICONS[verb];
          return (
            <Button
              key={verb}
              variant={verb.endsWith("kill") ? "ghost-danger" : "ghost"}
              onClick={() => openVerb(verb, targets)}
            >
              <Icon /> {VERB_WORDS[verb].label}
              {targets.length < selected.length && (
                <span className="font-normal tabular-nums"> {targets.length}</span>
              )}
            </Button>
          );
        })}
        <Button variant="ghost" aria-label="Clear the selection" className="px-2!" onClick={selection.clear}>
          <X />
        </Button>
      </section>
    </div>
  );
}
