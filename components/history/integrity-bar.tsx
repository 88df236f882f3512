import clsx from "clsx";
import { Shield, ShieldAlert, ShieldCheck } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { plural } from "@/lib/util/format";
import { useIntegrity } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { Age } from "../ui/text";
import { TONE_TEXT, TONE_WASH } from "../ui/tone";

/** A log this short is checked in a moment, so it is checked whenever it is opened. */
const QUICK_CHECK_EVENTS = 5000;

export function IntegrityBar(): ReactNode {
  const integrity = useIntegrity().data?.integrity;
  const check = useAction(useActions().checkIntegrity);
  const isQuick = Boolean(integrity && integrity.events < QUICK_CHECK_EVENTS);
  const { mutate } = check;
  useEffect(() => {
    if (isQuick) mutate();
  }, [isQuick, mutate]);
  const tone = integrity ? (integrity.ok ? "good" : "danger") : "neutral";
  const Icon = { good: ShieldCheck, danger: ShieldAlert, neutral: Shield }[tone];
  return (
    <>
      <div
        className={clsx("flex items-center gap-2.5 rounded-lg border py-1.5 pr-1.5 pl-3", TONE_WASH[tone])}
      >
        <Icon className={clsx("size-4 shrink-0", TONE_TEXT[tone])} />
        <p className="mr-auto">
          {!integrity && "The log has not been checked for tampering yet."}
          {integrity && (
            <>
              <span className="font-medium">
                {integrity.problem ??
                  `The log of ${plural(integrity.events, "event")} is intact: none was changed or removed.`}
              </span>{" "}
              <span className="text-muted">
                Checked <Age since={integrity.checkedAt} /> ago.
              </span>
            </>
          )}
        </p>
        <Button size="small" busy={check.isPending} onClick={() => check.mutate()}>
          Check now
        </Button>
      </div>
      <ErrorNotice error={check.error} />
    </>
  );
}
