import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { VERB_WORDS } from "@/lib/model/wording";
import { plural } from "@/lib/util/format";
import { useCan } from "../data/me";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { Menu, MenuItem } from "../ui/menu";
import { VERB_ICONS, verbsAmong } from "../verbs/verb-buttons";

interface GroupVerbsProps {
  title: string;
  agents: AgentView[];
  /** Set for an issue's group, whose pause also gates the issue. */
  issue?: string;
}

export function GroupVerbs({ title, agents, issue }: GroupVerbsProps): ReactNode {
  const { open } = useDialogs();
  const offers = verbsAmong(agents.filter((agent) => !agent.endedAt));
  if (!useCan("request operations") || offers.length === 0) return null;
  return (
    <div className="flex justify-end">
      <Menu
        trigger={
          <Button variant="ghost" size="small" aria-label={`Act on all of ${title}`}>
            All <ChevronDown />
          </Button>
        }
      >
        {offers.map(({ verb, targets }) => {
          const Icon = VERB_ICONS[verb];
          return (
            <MenuItem
              key={verb}
              danger={verb.endsWith("kill")}
              onSelect={() => open({ kind: "verb", verb, targets, issue })}
            >
              <Icon /> {VERB_WORDS[verb].label} {plural(targets.length, "agent")}…
            </MenuItem>
          );
        })}
      </Menu>
    </div>
  );
}
