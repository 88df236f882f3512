import Link from "next/link";
import { type ReactNode, useState } from "react";
import type { Channel } from "@/db/types";
import type { RequestView } from "@/lib/model/shapes/requests";
import { useRequestImpact } from "../data/queries";
import { Outcome } from "../operation/outcome";
import { AgentBriefs } from "../spend/agent-briefs";
import { Button } from "../ui/button";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { PANEL_CLASS } from "../ui/panel";
import { Age } from "../ui/text";
import { RequestImpact } from "./request-impact";
import { Reviews, TimeLeft } from "./request-status";
import { Requester, RequestTitle } from "./request-title";
import { ReviewForm } from "./review-form";

const CHANNEL_WORDS: Record<Channel, string> = {
  web: "from the dashboard",
  cli: "from the command line",
  api: "through the API",
  mcp: "through MCP",
  policy: "automatically",
  supervisor: "automatically",
  schedule: "automatically",
};

interface RequestCardProps {
  request: RequestView;
  /** Its impact and its buttons stay hidden until it is clicked. */
  isFolded?: boolean;
  isOnOwnPage?: boolean;
}

/** It shares the query of the impact above it. */
function InformedReview({ request }: { request: RequestView }): ReactNode {
  return <ReviewForm request={request} preview={useRequestImpact(request.id).status} />;
}

export function RequestCard({ request, isFolded, isOnOwnPage }: RequestCardProps): ReactNode {
  const { id, status, overridden, channel, workspaces, createdAt, reason, summary } = request;
  const [isUnfolded, setIsUnfolded] = useState(false);
  const isPending = status === "pending";
  const isOpen = isPending && (isUnfolded || !isFolded);
  const title = <RequestTitle request={request} />;
  return (
    <article aria-labelledby={id} className={`${PANEL_CLASS} flex flex-col overflow-hidden`}>
      <div className="flex-1 space-y-3 p-4">
        <div>
          <div className="flex items-start justify-between gap-3">
            <h2 id={id} className="wrap-anywhere font-semibold text-base">
              {isOnOwnPage ? (
                title
              ) : (
                <Link prefetch={false} href={`/approvals/${id}`} className="hover:underline">
                  {title}
                </Link>
              )}
            </h2>
            <span className="mt-0.5 flex">
              {isPending ? (
                <TimeLeft request={request} />
              ) : (
                <Outcome standing={overridden ? "overridden" : status} />
              )}
            </span>
          </div>
          <p className="wrap-anywhere mt-0.5 text-muted">
            Asked by <Requester request={request} /> {CHANNEL_WORDS[channel]}, <Age since={createdAt} /> ago,
            in {workspaces.length > 1 ? "workspaces" : "workspace"} <bdi>{workspaces.join(", ")}</bdi>
          </p>
        </div>
        <p
          dir="auto"
          ref={focusIfScrolling}
          className="wrap-anywhere max-h-40 overflow-y-auto whitespace-pre-wrap border-line-strong border-l-2 pl-3"
        >
          {reason ?? <span className="text-faint">No reason was given.</span>}
        </p>
        <AgentBriefs agents={request.targets} />
        {isOpen && <RequestImpact request={request} />}
      </div>
      <div className="space-y-3 border-t bg-page/60 px-4 py-3">
        <Reviews request={request} />
        {isOpen && <InformedReview request={request} />}
        {isPending && !isOpen && <Button onClick={() => setIsUnfolded(true)}>Show what it would do</Button>}
        {!isPending && (
          <p role="status" className="wrap-anywhere text-muted">
            {summary} {status !== "approved" && "Nothing was touched. "}
            {!isOnOwnPage && (
              <Link prefetch={false} href={`/approvals/${id}`} className="text-accent hover:underline">
                See what happened
              </Link>
            )}
          </p>
        )}
      </div>
    </article>
  );
}
