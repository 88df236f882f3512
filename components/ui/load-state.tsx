import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { explain } from "@/lib/util/errors";
import { Button } from "./button";
import { EmptyState } from "./empty-state";

const BAR_WIDTHS = ["w-2/3", "w-1/2", "w-3/4", "w-2/5", "w-3/5", "w-1/3"];

export function Skeleton({ what, lines = 6 }: { what: string; lines?: number }): ReactNode {
  return (
    <div role="status" className="space-y-4 p-4">
      <p className="text-faint">Loading {what}…</p>
      {BAR_WIDTHS.slice(0, lines).map((width) => (
        <div key={width} className={`h-3 rounded bg-ink/7 motion-safe:animate-pulse ${width}`} />
      ))}
    </div>
  );
}

interface LoadStateProps {
  what: string;
  query: { error: Error | null; refetch(): unknown };
}

/** For a query that has no data yet. Loading and failure each have their own look, so neither looks empty. */
export function LoadState({ what, query }: LoadStateProps): ReactNode {
  if (!query.error) return <Skeleton what={what} />;
  return (
    <div role="alert">
      <EmptyState icon={TriangleAlert} title={`Could not load ${what}`} text={explain(query.error)}>
        <Button onClick={() => query.refetch()}>Try again</Button>
      </EmptyState>
    </div>
  );
}
