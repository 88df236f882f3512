import type { ReactNode } from "react";
import { ANSWER_KEYS } from "@/lib/model/keys";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { ErrorNotice } from "../ui/notice";

const KEY_CAPS: Record<string, string> = { Up: "↑", Down: "↓", Left: "←", Right: "→" };

export function AnswerKeys({ agentId }: { agentId: string }): ReactNode {
  const press = useAction(useActions().press, { repeats: true });
  return (
    <>
      <fieldset className="flex flex-wrap items-center gap-1">
        <legend className="float-left mr-1.5 text-faint text-xs">Answer a prompt</legend>
        {ANSWER_KEYS.map((key) => (
          <Button
            key={key}
            size="small"
            repeats={key in KEY_CAPS}
            aria-label={`Press ${key}`}
            className="min-w-8 font-mono sm:min-w-6.5"
            onClick={() => press.mutate({ agentId, key })}
          >
            {KEY_CAPS[key] ?? key}
          </Button>
        ))}
      </fieldset>
      <ErrorNotice error={press.error} />
    </>
  );
}
