import type { ReactNode } from "react";
import { describeSchedule, formatDayAndTime } from "@/lib/model/schedule-wording";
import type { ScheduleView } from "@/lib/model/shapes/schedules";
import { plural } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { useSchedules } from "../data/settings-queries";
import { NextStopButtons } from "../shell/next-curfew";
import { Countdown } from "../ui/text";
import { ScheduleDialog } from "./schedule-dialog";
import { ChangeButton, List, RemoveButton, Row, Section } from "./section";

function Outlook({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { zone, nextStopAt, nextWakeAt, skippedAt, putOffFrom, asleep } = schedule;
  const at = (time: string): string => formatDayAndTime(time, zone);
  return (
    <span className="mt-0.5 block text-ink">
      {asleep > 0 && nextWakeAt && `Brings ${plural(asleep, "agent")} back ${at(nextWakeAt)}. `}
      {skippedAt && `${at(skippedAt)} is skipped. `}
      Next stop{putOffFrom && ", put off"}: {at(nextStopAt)}, <Countdown to={nextStopAt} />.
    </span>
  );
}

export function Schedules(): ReactNode {
  const query = useSchedules();
  const { dropSchedule } = useActions();
  return (
    <Section
      title="Schedules"
      text="Put agents to sleep in the evening, and have the same ones back in the morning. A schedule waits for approval where the rules ask for one."
      add={{
        label: "New schedule",
        needs: "change the settings",
        dialog: (onClose) => <ScheduleDialog onClose={onClose} />,
      }}
    >
      <List what="schedules" query={query} items={query.data?.schedules}>
        {(schedule) => (
          <Row
            key={schedule.id}
            title={<bdi>{schedule.name}</bdi>}
            detail={
              <>
                {describeSchedule(schedule)}
                <Outlook schedule={schedule} />
              </>
            }
          >
            <NextStopButtons
              id={schedule.id}
              isSkipped={schedule.skippedAt !== null}
              isPutOff={schedule.putOffFrom !== null}
              variant="ghost"
            />
            <IfAllowed to="change the settings">
              <ChangeButton
                name={schedule.name}
                dialog={(onClose) => <ScheduleDialog schedule={schedule} onClose={onClose} />}
              />
              <RemoveButton
                verb="Remove"
                name={schedule.name}
                id={schedule.id}
                action={dropSchedule}
                consequence={
                  schedule.asleep > 0
                    ? `It has stopped ${plural(schedule.asleep, "agent")}, which it will then not bring back.`
                    : "It stops no more agents."
                }
              />
            </IfAllowed>
          </Row>
        )}
      </List>
    </Section>
  );
}
