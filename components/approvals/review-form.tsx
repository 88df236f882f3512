import type { QueryStatus } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { RequestView } from "@/lib/model/shapes/requests";
import { type Actions, useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { TextField } from "../ui/fields";
import { ErrorNotice, Notice } from "../ui/notice";

type Decision = keyof Pick<Actions, "approve" | "reject" | "override" | "takeBack">;

const TOUCH = "max-sm:h-11 max-sm:flex-1";

interface ReviewFormProps {
  request: RequestView;
  /** The status of the impact preview beside it. Nothing can be approved before that has loaded. */
  preview: QueryStatus;
}

/** The buttons for a pending request. It is not a form, so that pressing Enter decides nothing. */
export function ReviewForm({ request: { id, may, whyNotReview }, preview }: ReviewFormProps): ReactNode {
  const actions = useActions();
  const [comment, setComment] = useState("");
  const [isOverriding, setIsOverriding] = useState(false);
  const decision = useAction((name: Decision) => actions[name]({ id, comment }));
  const button = (name: Decision) => ({
    className: TOUCH,
    disabled: decision.isPending,
    busy: decision.isPending && decision.variables === name,
    onClick: () => decision.mutate(name),
  });

  if (isOverriding) {
    return (
      <div className="space-y-3">
        <Notice tone="warn" title="An override lets this through without its approvers.">
          History marks it as an override, with your name and reason.
        </Notice>
        <TextField label="Reason for the override" maxLength={2000} value={comment} onChange={setComment} />
        <ErrorNotice error={decision.error} />
        <div className="flex justify-end gap-2">
          <Button className={TOUCH} onClick={() => setIsOverriding(false)}>
            Back
          </Button>
          <Button
            variant="danger"
            {...button("override")}
            disabled={!comment.trim() || preview !== "success"}
          >
            Override
          </Button>
        </div>
      </div>
    );
  }
  return (
    <div className="space-y-3">
      {may.reject && (
        <TextField
          label="Comment"
          placeholder="Optional. It goes on record."
          maxLength={2000}
          value={comment}
          onChange={setComment}
        />
      )}
      <ErrorNotice error={decision.error} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        <p className="mr-auto text-faint text-xs empty:hidden max-sm:w-full">{whyNotReview}</p>
        {may.cancel && !may.review && <Button {...button("takeBack")}>Cancel the request</Button>}
        {may.override && !may.review && preview !== "error" && (
          <Button className={TOUCH} onClick={() => setIsOverriding(true)}>
            Override…
          </Button>
        )}
        {may.reject && <Button {...button("reject")}>Reject</Button>}
        {may.review && preview !== "error" && (
          <Button
            variant="primary"
            {...button("approve")}
            disabled={decision.isPending || preview === "pending"}
          >
            Approve
          </Button>
        )}
      </div>
    </div>
  );
}
