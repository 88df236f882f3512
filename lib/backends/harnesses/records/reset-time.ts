import parseDuration from "parse-duration";

const DAY_MINUTES = 24 * 60;
const MAX_DAYS_AHEAD = 32;

const TIME =
  /(?:resets?|again)(?: at| on)?(?: ([a-z]{3} \d{1,2})(?:st|nd|rd|th)?,?(?: \d{4},?)?(?: at)?)? (\d{1,2})(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?/i;

function minuteOfDay(at: number, timeZone: string | undefined): number {
  const time = new Date(at).toLocaleTimeString("en-GB", { timeZone, hourCycle: "h23" });
  const [hour = 0, minute = 0] = time.split(":").map(Number);
  return hour * 60 + minute;
}

/** The first time from `at` that the clock shows the minute `wanted`, on a day such as "Jan 22" if one is given. */
function nextTime(
  at: number,
  wanted: number,
  day: string | undefined,
  timeZone: string | undefined,
): number | null {
  const minutesFrom = (time: number): number =>
    (wanted - minuteOfDay(time, timeZone) + DAY_MINUTES) % DAY_MINUTES;
  let time = at - (at % 60_000) + minutesFrom(at) * 60_000;
  for (let days = 0; days < MAX_DAYS_AHEAD; days++) {
    if (
      !day ||
      new Date(time).toLocaleDateString("en-US", { timeZone, month: "short", day: "numeric" }) === day
    )
      return time;
    // Half a day at a time, since a day is shorter or longer when the clocks change.
    time += (DAY_MINUTES / 2) * 60_000;
    time += minutesFrom(time) * 60_000;
  }
  return null;
}

/** When a limit ends, from a message written at `at`: "resets Jan 22, 3pm (Europe/Paris)", or "try again in 2 hours". */
export function resetTimeIn(text: string, at: number): number | null {
  const seconds = text.match(/\|(\d{10})\b/)?.[1];
  if (seconds) return Number(seconds) * 1000;
  const wait = parseDuration(
    text.match(/(?:again|retrying|retry|resets?) in ((?:[\d.]+ ?[a-z]+ ?)+)/i)?.[1] ?? "",
  );
  if (wait) return at + wait;
  const [, day, hour, minute = "0", half, zone] = text.match(TIME) ?? [];
  if (!hour) return null;
  const wanted = ((Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0)) * 60 + Number(minute);
  try {
    return nextTime(at, wanted, day, zone);
  } catch {
    // A time zone that this system does not know.
    return null;
  }
}
