"use client";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";

export default function PageError({ error }: { error: Error }): ReactNode {
  return (
    <EmptyState
      icon={TriangleAlert}
      title="This page could not be shown"
      text={`${error.message} Your agents are not affected.`}
    >
      <Button onClick={() => window.location.reload()}>Reload</Button>
    </EmptyState>
  );
}
