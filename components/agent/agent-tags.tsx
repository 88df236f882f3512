import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { unique } from "@/lib/util/collections";
import { Tag } from "../ui/text";

export function AgentTags({ agent }: { agent: AgentView }): ReactNode {
  const tags = [
    agent.gate && agent.phase !== "paused" && "on hold",
    agent.harness !== "generic" && agent.harness,
    agent.kind === "service" && "service",
    agent.protected && "protected",
    agent.demo && "demo",
  ];
  return unique(tags).map((tag) => tag && <Tag key={tag}>{tag}</Tag>);
}
