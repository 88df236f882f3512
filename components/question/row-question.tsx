import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Question, QuestionOption } from "@/lib/model/shapes/questions";
import { plainNo, plainYes } from "@/lib/model/yes-and-no";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { useAnswer } from "./use-answer";

const MAX_LABELS_LENGTH = 20;

const BUTTON_CLASS = "lg:h-5! lg:px-1.5!";

/** Nobody may agree in a row to more than the row shows. Saying no is always offered. */
function quickOptions({ options }: Question, isShownWhole: boolean): QuestionOption[] {
  const no = plainNo(options);
  const yes = isShownWhole && plainYes(options);
  if (no) return [...(yes ? [{ ...yes, label: "Yes" }] : []), { ...no, label: "No" }];
  const isShort = options.map(({ label }) => label).join("").length <= MAX_LABELS_LENGTH;
  return isShownWhole && isShort && options.every(({ isTicked }) => isTicked === null)
    ? options.slice(0, 3)
    : [];
}

interface RowQuestionProps {
  agent: AgentView;
  question: Question;
  /** Shown after its buttons. */
  children?: ReactNode;
}

export function RowQuestion({ agent, question, children }: RowQuestionProps): ReactNode {
  const { open } = useDialogs();
  const answering = useAnswer(agent.id, question);
  const summary = useRef<HTMLParagraphElement>(null);
  const [isCut, setIsCut] = useState(true);
  useLayoutEffect(() => {
    const { scrollHeight = 1, clientHeight = 0 } = summary.current ?? {};
    setIsCut(scrollHeight > clientHeight);
  });
  const quick = answering.mayAnswer ? quickOptions(question, question.isSummaryWhole && !isCut) : [];
  const opener = quick.length > 0 ? "More" : answering.mayAnswer ? "Answer" : "Read";
  return (
    <div className="space-y-1 text-xs lg:space-y-0.5">
      <p ref={summary} className="wrap-anywhere line-clamp-3 text-ink lg:line-clamp-1" title={question.text}>
        <bdi>{question.summary}</bdi>
      </p>
      <div className="flex items-center gap-1.5 lg:gap-1">
        {quick.map(({ id, label }) => (
          <Button
            key={id}
            size="small"
            className={`min-w-12 lg:min-w-9 ${BUTTON_CLASS}`}
            aria-label={`Answer ${label} to ${agent.name}`}
            disabled={!answering.isReady}
            onClick={() => answering.send({ option: id })}
          >
            <bdi>{label}</bdi>
          </Button>
        ))}
        <Button
          size="small"
          variant={quick.length > 0 ? "ghost" : "plain"}
          className={BUTTON_CLASS}
          aria-label={`${opener}: the question of ${agent.name}`}
          onClick={() => open({ kind: "question", agentId: agent.id })}
        >
          {opener}…
        </Button>
        <span className="truncate empty:hidden">{children}</span>
        {answering.error && (
          <span role="alert" className="truncate text-danger" title={answering.error.message}>
            {answering.error.message}
          </span>
        )}
      </div>
    </div>
  );
}
