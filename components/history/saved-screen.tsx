import { type ReactNode, useState } from "react";
import { Terminal } from "../agent/terminal";
import { useSavedText } from "../data/queries";
import { LoadState } from "../ui/load-state";

export function SavedScreen({ hash }: { hash: string }): ReactNode {
  const query = useSavedText(hash);
  if (!query.data) return <LoadState what="the screen" query={query} />;
  const { text } = query.data;
  return text === null ? (
    <p className="p-4 text-muted">It was purged. The log keeps only its hash.</p>
  ) : (
    <Terminal label="Saved screen" text={text} />
  );
}

/** The screen is fetched only when it is opened. */
export function FoldedScreen({
  hash,
  title = "Its screen at that moment",
}: {
  hash: string;
  title?: string;
}): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details className="mt-1" onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary className="text-muted text-xs">{title}</summary>
      {isOpen && <SavedScreen hash={hash} />}
    </details>
  );
}
