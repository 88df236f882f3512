export const AXIS_STYLE = {
  tickLine: false,
  axisLine: false,
  tick: { fill: "var(--color-faint)", fontSize: 11 },
} as const;

export const AREA_STYLE = {
  stroke: "var(--color-accent)",
  strokeWidth: 1.5,
  fill: "var(--color-accent)",
  fillOpacity: 0.12,
  isAnimationActive: false,
} as const;

export const TOOLTIP_STYLE = {
  isAnimationActive: false,
  contentStyle: {
    background: "var(--color-raised)",
    border: "1px solid var(--color-line-strong)",
    borderRadius: 8,
    fontSize: 12,
    padding: "6px 10px",
  },
  itemStyle: { padding: 0 },
} as const;
