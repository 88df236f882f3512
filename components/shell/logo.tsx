import type { ReactNode } from "react";

export function Logo({ size = 22 }: { size?: number }): ReactNode {
  return (
    <svg aria-hidden="true" viewBox="0 0 24 24" width={size} height={size} className="shrink-0">
      <rect width="24" height="24" rx="6" className="fill-accent-solid" />
      <path d="M17.8 14.6A6.6 6.6 0 0 1 9.4 6.2a6.6 6.6 0 1 0 8.4 8.4Z" className="fill-white" />
    </svg>
  );
}
