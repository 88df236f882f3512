import Link from "next/link";
import type { ReactNode } from "react";
import type { OperationView } from "@/lib/model/shapes/operations";
import { describeApproval } from "@/lib/model/wording";
import { Fact } from "../ui/panel";
import { Name, Timestamp } from "../ui/text";

/** Who asked, who approved and why. The operations of one batch share these. */
export function OperationFacts({
  operation: { actor, channel, approval, requestId, reason, createdAt },
}: {
  operation: OperationView;
}): ReactNode {
  return (
    <>
      <Fact name="Asked by">
        <bdi>{actor.name}</bdi> <span className="text-faint">through {channel}</span>
      </Fact>
      <Fact name="Approved by">{describeApproval(approval)}</Fact>
      <Fact name={approval?.kind === "override" ? "Override" : "Comment"}>
        {approval?.reason && <bdi>{approval.reason}</bdi>}
      </Fact>
      <Fact name="Request">
        {requestId && (
          <Link href={`/approvals/${requestId}`} className="text-accent hover:underline">
            <Name>{requestId}</Name>
          </Link>
        )}
      </Fact>
      <Fact name="Reason">
        {reason ? (
          <bdi className="whitespace-pre-wrap">{reason}</bdi>
        ) : (
          <span className="text-faint">None given</span>
        )}
      </Fact>
      <Fact name="Asked">
        <Timestamp at={createdAt} />
      </Fact>
    </>
  );
}
