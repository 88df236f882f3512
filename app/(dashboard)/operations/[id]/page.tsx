import type { Metadata } from "next";
import type { ReactNode } from "react";
import { OperationScreen } from "@/components/operation/operation-screen";

export const metadata: Metadata = { title: "Operation" };

export default async function OperationPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  return <OperationScreen id={(await params).id} />;
}
