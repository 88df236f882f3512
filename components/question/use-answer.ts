import { useEffect, useState } from "react";
import type { Question } from "@/lib/model/shapes/questions";
import { useCan } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";

/** A click that lands this soon after a question appears was aimed at whatever was there before. */
const READING_MS = 600;

export interface Answering {
  mayAnswer: boolean;
  isReady: boolean;
  error: Error | null;
  /** It was given, and yet the question stayed. */
  isUnconfirmed: boolean;
  send(reply: { option: string } | { text: string }): void;
}

export function useAnswer(agentId: string, { id: questionId }: Question): Answering {
  const answering = useAction(useActions().answer);
  const [readId, setReadId] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setReadId, READING_MS, questionId);
    return () => clearTimeout(timer);
  }, [questionId]);
  const isAnswered = answering.isSuccess && answering.variables.questionId === questionId;
  return {
    mayAnswer: useCan("type into terminals"),
    isReady: readId === questionId && !answering.isPending && !isAnswered,
    error: answering.error,
    isUnconfirmed: answering.data?.isConfirmed === false,
    send: (reply) => answering.mutate({ agentId, questionId, ...reply }),
  };
}
