import type { ReactNode } from "react";
import { Button } from "./button";

export function OlderButton({
  query,
}: {
  query: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage(): unknown };
}): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="border-t p-1.5 text-center">
      <Button
        variant="ghost"
        size="small"
        busy={query.isFetchingNextPage}
        onClick={() => query.fetchNextPage()}
      >
        Show older
      </Button>
    </div>
  );
}
