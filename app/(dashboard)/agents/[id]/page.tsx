import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AgentScreen } from "@/components/agent/agent-screen";

export const metadata: Metadata = { title: "Agent" };

export default async function AgentPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <AgentScreen id={(await params).id} />;
}
