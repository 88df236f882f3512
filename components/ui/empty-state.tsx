import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  text?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, text, children }: EmptyStateProps): ReactNode {
  return (
    <div className="flex flex-col items-center px-4 py-16 text-center">
      <span className="grid size-10 place-items-center rounded-xl border bg-surface shadow-xs">
        <Icon className="size-5 text-faint" />
      </span>
      <h2 className="mt-4 font-semibold text-base">{title}</h2>
      {text && <p className="wrap-anywhere mt-1 max-w-md text-muted">{text}</p>}
      {children && <div className="mt-5 flex flex-wrap justify-center gap-2">{children}</div>}
    </div>
  );
}
