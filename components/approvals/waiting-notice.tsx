import Link from "next/link";
import type { ReactNode } from "react";
import { useMe } from "../data/me";
import { useRequest } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Notice } from "../ui/notice";
import { Reviews, TimeLeft } from "./request-status";
import { ReviewForm } from "./review-form";

/** For a requester, who has seen the impact. Anyone else decides on the request's own page, which shows it. */
export function WaitingNotice({ requestId }: { requestId: string }): ReactNode {
  const { close } = useDialogs();
  const me = useMe();
  const request = useRequest(requestId).data?.request;
  return (
    <Notice tone="accent" role="status" title="Requested. Nothing is touched until it is approved.">
      {request?.status === "pending" && (
        <>
          <div className="flex items-start justify-between gap-3">
            <Reviews request={request} />
            <TimeLeft request={request} />
          </div>
          {request.may.review || (request.may.override && request.actor.id !== me.actor.id) ? (
            <Link
              href={`/approvals/${requestId}`}
              onClick={close}
              className="font-medium text-accent hover:underline"
            >
              Review it
            </Link>
          ) : (
            <div className="text-ink">
              <ReviewForm request={{ ...request, whyNotReview: null }} preview="success" />
            </div>
          )}
        </>
      )}
    </Notice>
  );
}
