import type { Metadata } from "next";
import type { ReactNode } from "react";
import { RequestScreen } from "@/components/approvals/request-screen";

export const metadata: Metadata = { title: "Request" };

export default async function RequestPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  return <RequestScreen id={(await params).id} />;
}
