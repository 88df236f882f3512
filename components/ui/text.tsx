import type { ReactNode } from "react";
import { formatAge, formatCountdown } from "@/lib/util/format";
import { useSession } from "../data/session";
import { useTimeFormats } from "./time-zone";
import { useNow } from "./use-now";

/** A name or other text from outside. It is isolated, so that right-to-left text cannot reorder its sentence. */
export function Name({ children }: { children: string }): ReactNode {
  return <bdi className="font-mono text-[0.96em]">{children}</bdi>;
}

export function Directory({ path }: { path: string }): ReactNode {
  const { homeDirectory } = useSession();
  return (
    <Name>{`${path}/`.startsWith(`${homeDirectory}/`) ? `~${path.slice(homeDirectory.length)}` : path}</Name>
  );
}

export function Tag({ children }: { children: ReactNode }): ReactNode {
  return (
    <span className="shrink-0 rounded bg-ink/6 px-1.5 py-px font-normal font-sans text-[11px] text-muted">
      {children}
    </span>
  );
}

export function Age({ since }: { since: string }): ReactNode {
  const now = useNow();
  return (
    <time dateTime={since} title={new Date(since).toLocaleString()} className="tabular-nums">
      {formatAge(now - Date.parse(since))}
    </time>
  );
}

export function Expiry({ at }: { at: string | null }): ReactNode {
  const now = useNow();
  if (!at) return "never expires";
  const left = Date.parse(at) - now;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()} className={left > 0 ? undefined : "text-warn"}>
      {left > 0 ? `expires in ${formatAge(left)}` : "expired"}
    </time>
  );
}

export function Timestamp({ at, withDay = true }: { at: string; withDay?: boolean }): ReactNode {
  const { clock, day, date, year } = useTimeFormats();
  const [then, now] = [new Date(at), new Date()];
  const showsDay = withDay || date.format(then) !== date.format(now);
  return (
    <time dateTime={at} title={at} className="whitespace-nowrap tabular-nums">
      {showsDay && `${(year.format(then) === year.format(now) ? day : date).format(then)}, `}
      {clock.format(then)}
    </time>
  );
}

export function Countdown({ to }: { to: string }): ReactNode {
  return (
    <time dateTime={to} title={new Date(to).toLocaleString()} className="whitespace-nowrap tabular-nums">
      {formatCountdown(Date.parse(to) - useNow())}
    </time>
  );
}
