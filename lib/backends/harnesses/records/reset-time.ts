import parseDuration from "parse-duration";

const DAY_MINUTES = 24 * 60;

function minuteOfDay(at: number, timeZone: string | undefined): number {
  const time = new Date(at).toLocaleTimeString("en-GB", { timeZone, hourCycle: "h23" });
  const [hour = 0, minute = 0] = time.split(":").map(Number);
  return hour * 60 + minute;
}

/** When a limit ends, from a message written at `at`: "resets 3pm (Europe/Paris)", or "try again in 2 hours". */
export function resetTimeIn(text: string, at: number): number | null {
  const seconds = text.match(/\|(\d{10})\b/)?.[1];
  if (seconds) return Number(seconds) * 1000;
  const wait = parseDuration(
    text.match(/(?:again|retrying|retry|resets?) in ((?:[\d.]+ ?[a-z]+ ?)+)/i)?.[1] ?? "",
  );
  if (wait) return at + wait;
  const [, hour, minute = "0", half, zone] =
    text.match(/(?:resets?|again)(?: at)? (\d{1,2})(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?/i) ?? [];
  if (!hour) return null;
  const wanted = ((Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0)) * 60 + Number(minute);
  try {
    const ahead = (wanted - minuteOfDay(at, zone) + DAY_MINUTES) % DAY_MINUTES;
    return at - (at % 60_000) + ahead * 60_000;
  } catch {
    // A time zone that this system does not know.
    return null;
  }
}
