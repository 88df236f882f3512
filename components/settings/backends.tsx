import type { ReactNode } from "react";
import { useBackends } from "../data/queries";
import { Name, Tag } from "../ui/text";
import { TONE_TEXT } from "../ui/tone";
import { List, Row, Section } from "./section";

const HEALTH = {
  ok: ["Healthy", TONE_TEXT.good],
  missing: ["Missing", TONE_TEXT.neutral],
  failing: ["Failing", TONE_TEXT.danger],
};

export function Backends(): ReactNode {
  const query = useBackends();
  return (
    <Section title="Backends" text="The places where agents run, and what each can do.">
      <List what="backends" query={query} items={query.data?.backends}>
        {({ name, status, detail, capabilities }) => (
          <Row
            key={name}
            title={
              <>
                <Name>{name}</Name>{" "}
                {Object.entries(capabilities).map(
                  ([capability, isThere]) => isThere && <Tag key={capability}>{capability}</Tag>,
                )}
              </>
            }
            detail={detail}
          >
            <span className={HEALTH[status][1]}>{HEALTH[status][0]}</span>
          </Row>
        )}
      </List>
    </Section>
  );
}
