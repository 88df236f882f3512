import clsx from "clsx";
import type { ReactNode } from "react";

export const PANEL_CLASS = "min-w-0 rounded-lg border bg-surface";

interface PanelProps {
  title: string;
  aside?: ReactNode;
  /** Shown in place of the title. */
  tabs?: ReactNode;
  /** The content brings its own padding. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, aside, tabs, flush, children }: PanelProps): ReactNode {
  return (
    <section aria-label={title} className={clsx(PANEL_CLASS, "overflow-hidden")}>
      <div className="flex min-h-10 items-center justify-between gap-3 border-b px-4">
        <h2 className={tabs ? "sr-only" : "shrink-0 font-medium"}>{title}</h2>
        {tabs}
        <div className="min-w-0 truncate text-faint text-xs tabular-nums">{aside}</div>
      </div>
      <div className={clsx(!flush && "p-4")}>{children}</div>
    </section>
  );
}

export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-[5.75rem_minmax(0,1fr)] gap-x-3 gap-y-2">{children}</dl>;
}

export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  if (!children) return null;
  return (
    <>
      <dt className="text-faint">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}
