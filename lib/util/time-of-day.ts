const TIME_OF_DAY = /^(\d\d?)(?:[:.](\d\d))? ?(am|pm)?$/;

export const NOT_A_TIME_OF_DAY = "must be a time of day, such as 19:00 or 7pm";

/** Reads 19:00, 7pm or 7:30 pm, and gives it as HH:MM. Null for anything else, and for a bare 7. */
export function parseTimeOfDay(input: string): string | null {
  const [, hours, minutes, half] = input.trim().toLowerCase().match(TIME_OF_DAY) ?? [];
  if (!hours || (!minutes && !half) || Number(minutes) > 59) return null;
  if (half ? Number(hours) < 1 || Number(hours) > 12 : Number(hours) > 23) return null;
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  return `${String(hour).padStart(2, "0")}:${minutes ?? "00"}`;
}
