import { Download, GitBranch } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { RescueView } from "@/lib/model/shapes/inspection";
import { plural } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useRescue } from "../data/queries";
import { apiUrl } from "../data/read";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { SavedText } from "../operation/receipt";
import { Button, buttonClass } from "../ui/button";
import { CONTROL_CLASS } from "../ui/fields";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { LoadState } from "../ui/load-state";
import { ErrorNotice, Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Name } from "../ui/text";
import { DriftNotice } from "./drift";
import { Restart } from "./restart";
import { Patch } from "./work-panel";

function BranchForm({ agent }: { agent: AgentView }): ReactNode {
  const [branch, setBranch] = useState(`rescue/${agent.name.replace(/[^\p{L}\p{N}_-]+/gu, "-")}`);
  const branching = useAction(useActions().branchRescue);
  return (
    <>
      <form
        className="flex flex-wrap gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          branching.mutate({ agentId: agent.id, branch });
        }}
      >
        <IfAllowed to="rescue work">
          <input
            required
            aria-label="Branch"
            value={branch}
            onChange={(event) => setBranch(event.target.value)}
            className={`${CONTROL_CLASS} min-w-48 flex-1 font-mono`}
          />
          <Button type="submit" busy={branching.isPending}>
            <GitBranch /> Make a branch
          </Button>
        </IfAllowed>
        <a download href={apiUrl("GET /agents/:id/rescue/patch", { id: agent.id })} className={buttonClass()}>
          <Download /> Download the patch
        </a>
      </form>
      <ErrorNotice error={branching.error} />
      {branching.data && (
        <Notice
          tone="good"
          role="status"
          title={
            <>
              It is now branch <Name>{branching.data.branch}</Name>.
            </>
          }
        >
          The working tree and HEAD are as they were.
        </Notice>
      )}
    </>
  );
}

function LeftOut({ leftOut, leftOutCount }: RescueView): ReactNode {
  if (leftOutCount === 0) return null;
  return (
    <Notice tone="warn" title={`Not in the snapshot: ${plural(leftOutCount, "path")}`}>
      <ul
        aria-label="Paths left out"
        ref={focusIfScrolling}
        className="max-h-36 space-y-0.5 overflow-y-auto text-xs"
      >
        {leftOut.map(({ path, reason }) => (
          <li key={`${path} ${reason}`}>
            <Name>{path}</Name> ({reason})
          </li>
        ))}
        {leftOutCount > leftOut.length && <li>and {leftOutCount - leftOut.length} more</li>}
      </ul>
    </Notice>
  );
}

/** What a stopped agent left, and the ways to carry on from it. */
export function RescuePanel({ agent }: { agent: AgentView }): ReactNode {
  const query = useRescue(agent.id);
  if (!query.data)
    return (
      <Panel flush title="Rescue">
        <LoadState what="what it left" query={query} />
      </Panel>
    );
  const { rescueRef, diff, trouble, notes, handoff } = query.data;
  return (
    <Panel flush title="Rescue" aside={rescueRef && <Name>{rescueRef}</Name>}>
      <div className="space-y-3 p-4">
        {handoff && <SavedText title="Handoff" text={handoff} />}
        {agent.endedAt && (
          <IfAllowed to="restart ended agents">
            <Restart agent={agent} hasHandoff={handoff !== null} />
          </IfAllowed>
        )}
        {diff && <DriftNotice agentId={agent.id} />}
        {trouble && <Notice tone="danger" title={trouble} />}
        <LeftOut {...query.data} />
        {notes.map((note) => (
          <p key={note} className="wrap-anywhere text-muted">
            {note}
          </p>
        ))}
        {diff?.patch && <BranchForm agent={agent} />}
      </div>
      {diff?.patch && <Patch {...diff} />}
    </Panel>
  );
}
