import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Alert } from "@/lib/model/shapes/spend";
import { ALERT_WORDS } from "@/lib/model/status";
import { IfAllowed } from "../data/me";
import { useDialogs } from "../shell/dialogs";
import { RaiseBudget } from "../spend/raise-budget";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import { Age, Timestamp } from "../ui/text";
import { TONE_TEXT } from "../ui/tone";
import { toneOf } from "./agent-status";

export function AlertDetail({ alert: { detail, until } }: { alert: Alert }): ReactNode {
  return (
    <>
      {until && (
        <>
          Until <Timestamp at={until} withDay={false} />.{" "}
        </>
      )}
      <bdi>{detail}</bdi>
    </>
  );
}

export function AlertLine({ alert }: { alert: Alert }): ReactNode {
  return (
    <p className="wrap-anywhere text-muted text-xs">
      <span className={`font-medium ${TONE_TEXT[toneOf(alert.kind)]}`}>{ALERT_WORDS[alert.kind]}.</span>{" "}
      <AlertDetail alert={alert} />
    </p>
  );
}

function WaysOn({ agent }: { agent: AgentView }): ReactNode {
  const { openVerb } = useDialogs();
  return (
    <IfAllowed to="request operations">
      <div className="flex flex-wrap items-center gap-2">
        <RaiseBudget agent={agent} variant="primary" />
        {agent.phase !== "hibernated" && (
          <Button onClick={() => openVerb("hibernate", [agent])}>Hibernate…</Button>
        )}
        <Button onClick={() => openVerb("kill", [agent])}>Kill…</Button>
      </div>
    </IfAllowed>
  );
}

function SleepUntilReset({ agent }: { agent: AgentView }): ReactNode {
  const { openVerb } = useDialogs();
  return (
    <IfAllowed to="request operations">
      <Button className="text-ink" onClick={() => openVerb("hibernate", [agent])}>
        Let it sleep until then…
      </Button>
    </IfAllowed>
  );
}

export function AlertNotices({ agent }: { agent: AgentView }): ReactNode {
  return agent.alerts.map((alert) => (
    <Notice
      key={alert.kind}
      tone={toneOf(alert.kind)}
      title={
        <>
          {ALERT_WORDS[alert.kind]} for <Age since={alert.since} />
          {alert.kind === "over-budget" &&
            agent.phase === "paused" &&
            (agent.frozen ? ", and frozen" : ", and paused")}
        </>
      }
    >
      <p>
        <AlertDetail alert={alert} />
      </p>
      {alert.kind === "over-budget" && <WaysOn agent={agent} />}
      {alert.kind === "rate-limited" && alert.until && <SleepUntilReset agent={agent} />}
    </Notice>
  ));
}
