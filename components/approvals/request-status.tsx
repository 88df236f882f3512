import clsx from "clsx";
import { Check, Clock, UserX, X } from "lucide-react";
import type { ReactNode } from "react";
import { describeNeverSignedIn } from "@/lib/model/approval-wording";
import type { RequestView } from "@/lib/model/shapes/requests";
import { formatAge } from "@/lib/util/format";
import { useNow } from "../ui/use-now";

export function TimeLeft({ request: { createdAt, expiresAt } }: { request: RequestView }): ReactNode {
  const left = Date.parse(expiresAt) - useNow();
  const isShort = left < (Date.parse(expiresAt) - Date.parse(createdAt)) / 4;
  return (
    <span
      title={`Expires at ${new Date(expiresAt).toLocaleString()}`}
      className={clsx(
        "inline-flex items-center gap-1.5 whitespace-nowrap tabular-nums",
        isShort ? "text-warn" : "text-muted",
      )}
    >
      <Clock className="size-3.5" /> {formatAge(left)} left
    </span>
  );
}

/** The reviews so far, and whom it still waits for. */
export function Reviews({
  request: { reviews, waitingFor, neverSignedIn },
}: {
  request: RequestView;
}): ReactNode {
  return (
    <ul aria-label="Reviews" className="wrap-anywhere space-y-1 empty:hidden">
      {reviews.map(({ by, approves, comment }) => (
        <li key={by.id} className="flex gap-2">
          {approves ? (
            <Check className="mt-0.75 size-3.5 shrink-0 text-good" />
          ) : (
            <X className="mt-0.75 size-3.5 shrink-0 text-danger" />
          )}
          <span>
            <bdi className="font-medium">{by.name}</bdi> {approves ? "approved" : "rejected"}
            {comment && (
              <>
                : <bdi className="text-muted">{comment}</bdi>
              </>
            )}
          </span>
        </li>
      ))}
      {waitingFor && (
        <li className="flex gap-2 text-muted">
          <Clock className="mt-0.75 size-3.5 shrink-0" /> Waiting for {waitingFor}
        </li>
      )}
      {neverSignedIn.length > 0 && (
        <li className="flex gap-2 text-warn">
          <UserX className="mt-0.75 size-3.5 shrink-0" /> {describeNeverSignedIn(neverSignedIn)}
        </li>
      )}
    </ul>
  );
}
