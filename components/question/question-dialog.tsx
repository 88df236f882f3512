import Link from "next/link";
import type { ReactNode } from "react";
import { statusOf } from "@/lib/model/status";
import { useAgent } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Button, buttonClass } from "../ui/button";
import { Dialog, DialogBody, DialogFooter } from "../ui/dialog";
import { LoadState } from "../ui/load-state";
import { Name } from "../ui/text";
import { QuestionForm } from "./question-form";

/** It stays open after an answer, because one question often leads to the next. */
export function QuestionDialog({ agentId }: { agentId: string }): ReactNode {
  const { close } = useDialogs();
  const query = useAgent(agentId);
  const agent = query.data?.agent;
  return (
    <Dialog
      title={
        <>
          <Name>{agent?.name ?? "The agent"}</Name> asks
        </>
      }
      description={agent?.task && <bdi className="line-clamp-2">{agent.task}</bdi>}
      onClose={close}
    >
      <DialogBody>
        {!agent && <LoadState what="its question" query={query} />}
        {agent?.question && <QuestionForm agentId={agentId} question={agent.question} />}
        {agent && !agent.question && (
          <p role="status" className="text-muted">
            It has no question now.
            {agent.activity !== "waiting" && ` Its status is: ${statusOf(agent).word}.`}
          </p>
        )}
      </DialogBody>
      <DialogFooter>
        <Link href={`/agents/${agentId}`} onClick={close} className={buttonClass({ variant: "ghost" })}>
          Open its page
        </Link>
        <Button data-autofocus onClick={close}>
          Close
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
