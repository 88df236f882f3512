import type { ReactNode } from "react";
import type { Health } from "@/lib/backends/drivers/contract";
import { useBackends } from "../data/queries";
import { Name, Tag } from "../ui/text";
import { TONE_TEXT } from "../ui/tone";
import { List, Row, Section } from "./section";

const HEALTH = {
  ok: ["Healthy", TONE_TEXT.good],
  missing: ["Not found", TONE_TEXT.neutral],
  failing: ["Failing", TONE_TEXT.danger],
};

function Status({ status }: Pick<Health, "status">): ReactNode {
  return <span className={HEALTH[status][1]}>{HEALTH[status][0]}</span>;
}

function Experimental(): ReactNode {
  return (
    <span
      title="Tested against a stand-in, not the real system"
      className={`font-normal text-xs ${TONE_TEXT.warn}`}
    >
      experimental
    </span>
  );
}

export function Backends(): ReactNode {
  const query = useBackends();
  const tools = query.data?.tools ?? [];
  return (
    <>
      <Section
        title="Backends"
        text="The places where agents run, and what each can do. Add others in config.yaml."
      >
        <List what="backends" query={query} items={query.data?.backends}>
          {({ name, status, detail, capabilities, experimental }) => (
            <Row
              key={name}
              title={
                <span className="flex flex-wrap items-center gap-1.5">
                  <Name>{name}</Name>
                  {Object.entries(capabilities).map(
                    ([capability, isThere]) => isThere && <Tag key={capability}>{capability}</Tag>,
                  )}
                  {experimental && <Experimental />}
                </span>
              }
              detail={detail}
            >
              <Status status={status} />
            </Row>
          )}
        </List>
      </Section>
      {tools.length > 0 && (
        <Section
          title="Other tools"
          text="Their agents are recognised, and they are told when one is stopped."
        >
          <List what="tools" query={query} items={tools}>
            {({ name, title, status, detail }) => (
              <Row
                key={name}
                title={
                  <>
                    {title} <Experimental />
                  </>
                }
                detail={detail}
              >
                <Status status={status} />
              </Row>
            )}
          </List>
        </Section>
      )}
    </>
  );
}
