import Link from "next/link";
import type { ReactNode } from "react";
import type { RequestView } from "@/lib/model/shapes/requests";
import { Outcome } from "../operation/outcome";
import { Timestamp } from "../ui/text";
import { Requester, RequestTitle } from "./request-title";

export function DecidedRow({ request }: { request: RequestView }): ReactNode {
  const { id, status, overridden, summary, decidedAt } = request;
  return (
    <li>
      <Link
        prefetch={false}
        href={`/approvals/${id}`}
        className="flex items-start gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-hover"
      >
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">
            <RequestTitle request={request} />
          </span>
          <span className="wrap-anywhere block text-muted text-xs">
            Asked by <Requester request={request} /> · {summary}
          </span>
        </span>
        <span className="flex flex-col items-end gap-0.5">
          <Outcome standing={overridden ? "overridden" : status} />
          <span className="text-faint text-xs">{decidedAt && <Timestamp at={decidedAt} />}</span>
        </span>
      </Link>
    </li>
  );
}
