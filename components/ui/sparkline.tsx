import type { ReactNode } from "react";

const WIDTH = 45;
const HEIGHT = 14;
const PITCH = 3;

/** Tiny bars, newest on the right. The scale is at least `floor`, so that noise stays flat. */
export function Sparkline({ values, floor }: { values: number[]; floor: number }): ReactNode {
  const shown = values.slice(-WIDTH / PITCH);
  const top = Math.max(floor, ...shown);
  const bars = shown.map((value, index) => {
    const x = WIDTH - (shown.length - index) * PITCH + 1;
    return `M${x} ${HEIGHT}v-${Math.max(1, Math.round((value / top) * HEIGHT))}`;
  });
  return (
    <svg aria-hidden="true" width={WIDTH} height={HEIGHT} className="shrink-0 text-accent/60">
      <path d={bars.join("")} stroke="currentColor" strokeWidth={2} />
    </svg>
  );
}
