export type Tone = "neutral" | "accent" | "good" | "warn" | "danger" | "cool";

export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  good: "text-good",
  warn: "text-warn",
  danger: "text-danger",
  cool: "text-cool",
};

export const TONE_WASH: Record<Tone, string> = {
  neutral: "border-line bg-hover",
  accent: "border-accent/25 bg-accent/8",
  good: "border-good/25 bg-good/8",
  warn: "border-warn/30 bg-warn/8",
  danger: "border-danger/30 bg-danger/8",
  cool: "border-cool/25 bg-cool/8",
};
