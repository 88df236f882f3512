import { type ReactNode, useId, useState } from "react";
import { formatDayAndTime } from "@/lib/model/schedule-wording";
import { parseDuration } from "@/lib/util/parse-duration";
import { COMING_TIME_HINT, parseComingTime } from "@/lib/util/time";
import { Choice, TextField } from "../ui/fields";
import { Countdown } from "../ui/text";

type Moment = "now" | "after-turn" | "at";

export interface When {
  options: { afterTurn?: boolean; at?: string };
  /** False while the time that was typed cannot be used. */
  isValid: boolean;
  field: ReactNode;
}

const LABELS: Record<Moment, string> = { now: "Now", "after-turn": "After this turn", at: "At a time" };

/** Read in the browser, so that 19:00 is the reader's and not the server's. */
function timeIn(text: string): string | undefined {
  const delayMs = parseDuration(text.trim().replace(/^in /i, ""));
  const at = delayMs ? new Date(Date.now() + delayMs) : parseComingTime(text);
  return at && at > new Date() ? at.toISOString() : undefined;
}

/** The choice of when a verb is to start. */
export function useWhen({ offersAfterTurn = false } = {}): When {
  const name = useId();
  const [moment, setMoment] = useState<Moment>("now");
  const [typed, setTyped] = useState<{ text: string; at?: string | undefined }>({ text: "" });
  const moments: Moment[] = offersAfterTurn ? ["now", "after-turn", "at"] : ["now", "at"];
  const hint = typed.at ? (
    <>
      {formatDayAndTime(typed.at)}, <Countdown to={typed.at} />. It can be cancelled until then.
    </>
  ) : (
    `${COMING_TIME_HINT} Or a delay, such as 30m.`
  );
  return {
    options: moment === "at" ? { at: typed.at } : moment === "after-turn" ? { afterTurn: true } : {},
    isValid: moment !== "at" || typed.at !== undefined,
    field: (
      <fieldset className="min-w-0 space-y-2.5">
        <legend className="mb-1.5 font-medium">When</legend>
        <div className="flex flex-wrap gap-x-5 gap-y-2">
          {moments.map((value) => (
            <Choice
              key={value}
              type="radio"
              name={name}
              checked={moment === value}
              onChange={() => setMoment(value)}
            >
              <span className="font-normal">{LABELS[value]}</span>
            </Choice>
          ))}
        </div>
        {moment === "at" && (
          <TextField
            label="Time"
            placeholder="19:00"
            hint={hint}
            value={typed.text}
            onChange={(text) => setTyped({ text, at: timeIn(text) })}
          />
        )}
      </fieldset>
    ),
  };
}
