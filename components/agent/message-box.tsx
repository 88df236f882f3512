import clsx from "clsx";
import { SendHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { MessageStatus } from "@/db/types";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { MessageView } from "@/lib/model/shapes/messages";
import { useMessages } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { CONTROL_CLASS } from "../ui/fields";
import { ErrorNotice } from "../ui/notice";
import { TONE_TEXT, type Tone } from "../ui/tone";

const LOOKS: Record<MessageStatus, [word: string, tone: Tone]> = {
  queued: ["Held", "warn"],
  typed: ["Sending", "accent"],
  submitted: ["Sending", "accent"],
  delivered: ["Delivered", "good"],
  unconfirmed: ["Unconfirmed", "danger"],
  withdrawn: ["Withdrawn", "neutral"],
};

function SentMessage({ message: { id, text, status, detail } }: { message: MessageView }): ReactNode {
  const withdrawal = useAction(useActions().withdraw);
  const [word, tone] = LOOKS[status];
  return (
    <li className="flex items-baseline gap-2 text-xs">
      <span className={clsx("w-19 shrink-0 font-medium", TONE_TEXT[tone])}>{word}</span>
      <div className="min-w-0 flex-1">
        <p className="truncate" title={text}>
          <bdi>{text}</bdi>
        </p>
        {status !== "delivered" && <p className="text-faint">{withdrawal.error?.message ?? detail}</p>}
      </div>
      {status === "queued" && (
        <Button variant="ghost" size="small" onClick={() => withdrawal.mutate(id)}>
          Withdraw
        </Button>
      )}
    </li>
  );
}

export function MessageBox({ agent }: { agent: AgentView }): ReactNode {
  const [text, setText] = useState("");
  const telling = useAction(useActions().tell);
  const sent = (useMessages(agent.id).data?.messages ?? []).filter(({ purpose }) => !purpose);
  const shown = sent.filter(({ status }, index) => index === 0 || status === "queued").reverse();
  const isAway = agent.gate !== null || agent.phase !== "running";
  return (
    <>
      <form
        className="flex gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          telling.mutate({ target: `id:${agent.id}`, text }, { onSuccess: () => setText("") });
        }}
      >
        <input
          aria-label="Message"
          placeholder={isAway ? "Leave a message for when it is back" : "Send a message to this agent"}
          autoComplete="off"
          value={text}
          onChange={(event) => setText(event.target.value)}
          className={`${CONTROL_CLASS} min-w-0 flex-1`}
        />
        <Button type="submit" disabled={!text.trim() || telling.isPending}>
          <SendHorizontal /> Send
        </Button>
      </form>
      {agent.activity === "waiting" && (
        <p className="text-warn text-xs">
          It is asking a question. A message does not answer that: it is held until the agent is ready for
          one.
        </p>
      )}
      <ErrorNotice error={telling.error} />
      {shown.length > 0 && (
        <ul aria-label="Sent" className="space-y-1">
          {shown.map((message) => (
            <SentMessage key={message.id} message={message} />
          ))}
        </ul>
      )}
    </>
  );
}
