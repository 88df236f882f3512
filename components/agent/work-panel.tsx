import { memo, type ReactNode } from "react";
import type { Diff } from "@/lib/backends/git/diff";
import type { Work } from "@/lib/backends/git/work";
import { type PatchLine, patchLines } from "@/lib/model/patch-lines";
import type { AgentView } from "@/lib/model/shapes/agents";
import { plural } from "@/lib/util/format";
import { useWork } from "../data/queries";
import { LoadState } from "../ui/load-state";
import { Panel } from "../ui/panel";
import { Name } from "../ui/text";
import { ChangedFiles } from "./changed-files";

const LINE_STYLES: Record<PatchLine["kind"], string> = {
  file: "mt-2 border-y bg-hover py-1 font-medium first:mt-0 first:border-t-0",
  hunk: "text-faint",
  added: "bg-good/10 text-good",
  removed: "bg-danger/10 text-danger",
  other: "",
};

export const Patch = memo(function Patch({ patch, truncated }: Diff): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div tabIndex={0} className="max-h-120 overflow-auto border-t pb-2 -outline-offset-2">
      <pre className="w-fit min-w-full text-xs leading-5">
        {patchLines(patch).map(({ kind, text }, index) => (
          <div key={index} className={`min-h-5 px-4 ${LINE_STYLES[kind]}`}>
            {text}
          </div>
        ))}
      </pre>
      {truncated && (
        <p className="px-4 pt-2 text-faint">This diff is shortened: the whole is too long to show here.</p>
      )}
    </div>
  );
});

function Summary({ work }: { work: Work }): ReactNode {
  if (work.state === "no-repository")
    return <p className="text-muted">Its directory is not a git repository.</p>;
  if (work.state === "unreadable")
    return <p className="text-danger">Its work could not be checked: {work.cause}</p>;
  return (
    <>
      {work.underWay && <p className="mb-2 text-warn">A {work.underWay} is under way.</p>}
      {work.fileCount > 0 ? (
        <ChangedFiles work={work} />
      ) : (
        <p className="text-muted">Nothing is uncommitted.</p>
      )}
    </>
  );
}

export function WorkPanel({ agent }: { agent: AgentView }): ReactNode {
  const query = useWork(agent.id);
  const { work, diff } = query.data ?? {};
  const branch = work?.state === "repository" && (
    <>
      <Name>{work.branch ?? "detached HEAD"}</Name>
      {work.unpushed ? ` · ${plural(work.unpushed, "unpushed commit")}` : ""}
    </>
  );
  return (
    <Panel flush title="Changes" aside={branch}>
      {work ? (
        <div className="p-4">
          <Summary work={work} />
        </div>
      ) : (
        <LoadState what="its changes" query={query} />
      )}
      {diff?.patch && <Patch {...diff} />}
    </Panel>
  );
}
