import clsx from "clsx";
import { CircleCheck, CircleX, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { isCurfewError } from "@/lib/util/errors";
import { TONE_TEXT, TONE_WASH, type Tone } from "./tone";

const ICONS: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, warn: TriangleAlert, danger: CircleX };

interface NoticeProps {
  tone: Tone;
  title: ReactNode;
  role?: "alert" | "status";
  children?: ReactNode;
}

export function Notice({ tone, title, role, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone] ?? Info;
  return (
    <div role={role} className={clsx("flex gap-2.5 rounded-lg border px-3 py-2.5", TONE_WASH[tone])}>
      <Icon className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <div className="wrap-anywhere min-w-0 flex-1">
        <div className="font-medium">{title}</div>
        {children && <div className="mt-0.5 space-y-2.5 text-muted">{children}</div>}
      </div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="danger" role="alert" title={error.message}>
      {isCurfewError(error) && error.hint}
    </Notice>
  );
}
