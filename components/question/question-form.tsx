import { Square, SquareCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Question, QuestionOption } from "@/lib/model/shapes/questions";
import { Button } from "../ui/button";
import { CONTROL_CLASS } from "../ui/fields";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { ErrorNotice, Notice } from "../ui/notice";
import { type Answering, useAnswer } from "./use-answer";

function OptionButton({ option, answering }: { option: QuestionOption; answering: Answering }): ReactNode {
  const { id, label, detail, isTicked } = option;
  const Box = isTicked ? SquareCheck : Square;
  return (
    <button
      type="button"
      aria-pressed={isTicked ?? undefined}
      disabled={!answering.mayAnswer || !answering.isReady}
      onClick={() => answering.send({ option: id })}
      className="flex min-h-10 w-full items-center gap-2 rounded-md border border-line-strong bg-raised px-3 py-1.5 text-left shadow-xs transition-colors not-disabled:hover:bg-hover disabled:opacity-60 sm:min-h-8"
    >
      {isTicked !== null && <Box className="size-4 shrink-0 text-accent" />}
      <span className="wrap-anywhere min-w-0">
        <bdi className="font-medium">{label}</bdi>
        {detail && <bdi className="block text-muted text-xs">{detail}</bdi>}
      </span>
    </button>
  );
}

function TypedAnswer({ question, answering }: { question: Question; answering: Answering }): ReactNode {
  const [text, setText] = useState("");
  return (
    <form
      className="flex gap-2"
      onSubmit={(event) => {
        event.preventDefault();
        answering.send({ text });
      }}
    >
      <input
        aria-label="Your answer"
        type={question.isSecret ? "password" : "text"}
        placeholder={question.options.length > 0 ? "Or type an answer" : "Type your answer"}
        autoComplete="off"
        autoCapitalize="off"
        value={text}
        onChange={(event) => setText(event.target.value)}
        className={`${CONTROL_CLASS} min-w-0 flex-1`}
      />
      <Button type="submit" variant="primary" disabled={!text.trim() || !answering.isReady}>
        Answer
      </Button>
    </form>
  );
}

/** All that an agent asks, and every way to answer it. */
export function QuestionForm({ agentId, question }: { agentId: string; question: Question }): ReactNode {
  const answering = useAnswer(agentId, question);
  const { id, text, options, takesText } = question;
  return (
    <div className="space-y-2">
      <pre
        ref={focusIfScrolling}
        className="wrap-anywhere max-h-[40dvh] overflow-y-auto whitespace-pre-wrap rounded-md bg-ink/5 px-3 py-2 text-xs leading-relaxed"
      >
        {text}
      </pre>
      {options.map((option) => (
        <OptionButton key={option.id} option={option} answering={answering} />
      ))}
      {takesText && answering.mayAnswer && <TypedAnswer key={id} question={question} answering={answering} />}
      {!answering.mayAnswer && <p className="text-muted">Only an operator can answer it.</p>}
      {answering.mayAnswer && options.length === 0 && !takesText && (
        <p className="text-muted">Curfew cannot tell its choices. Answer it in its terminal.</p>
      )}
      {answering.isUnconfirmed && (
        <Notice tone="warn" title="Your answer was typed, but the question stayed.">
          Look at its terminal before you answer again.
        </Notice>
      )}
      <ErrorNotice error={answering.error} />
    </div>
  );
}
