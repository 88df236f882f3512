import type { ReactNode } from "react";
import type { ProcessDetail } from "@/lib/backends/drivers/contract";
import { isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatBytes, processCount } from "@/lib/util/format";
import { inTreeOrder } from "@/lib/util/tree";
import { useProcesses } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { LoadState } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Name, Tag } from "../ui/text";

function ProcessRow({ process, depth }: { process: ProcessDetail; depth: number }): ReactNode {
  return (
    <li className="flex h-8 items-center gap-3 px-4 text-xs">
      <span className="w-14 shrink-0 text-faint tabular-nums">{process.pid}</span>
      <span
        className="min-w-0 flex-1 truncate"
        style={{ paddingLeft: Math.max(0, depth - 1) * 14 }}
        title={process.commandLine}
      >
        {depth > 0 && <span className="mr-1.5 text-faint">└</span>}
        <Name>{process.commandLine || process.name}</Name>
      </span>
      {process.state === "stopped" && <Tag>frozen</Tag>}
      {process.ports.map((port) => (
        <Tag key={port}>port {port}</Tag>
      ))}
      <span className="w-14 shrink-0 text-right text-muted tabular-nums">
        {formatBytes(process.memoryBytes)}
      </span>
    </li>
  );
}

export function ProcessesPanel({ agent }: { agent: AgentView }): ReactNode {
  const query = useProcesses(agent.id);
  const { openVerb } = useDialogs();
  const processes = query.data?.processes ?? [];
  if (!isLive(agent) && processes.length === 0) return null;
  const tree = inTreeOrder(
    processes,
    ({ pid }) => pid,
    ({ parentPid }) => parentPid,
  );
  return (
    <Panel flush title="Processes" aside={query.data && processes.length}>
      {!query.data && <LoadState what="its processes" query={query} />}
      {!isLive(agent) && !agent.operation && (
        <div className="p-3 pb-1">
          <Notice tone="warn" title={`It left ${processCount(processes.length)} running.`}>
            <Button size="small" className="mt-1.5 text-ink" onClick={() => openVerb("kill", [agent])}>
              End them…
            </Button>
          </Notice>
        </div>
      )}
      <ul ref={focusIfScrolling} className="max-h-80 overflow-y-auto py-1">
        {tree.map(({ item, depth }) => (
          <ProcessRow key={item.pid} process={item} depth={depth} />
        ))}
      </ul>
    </Panel>
  );
}
