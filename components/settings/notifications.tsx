import type { ReactNode } from "react";
import { NOTICE_TOPICS, type NoticeTopic, type WebhookFormat } from "@/db/types";
import type { WebhookView } from "@/lib/model/shapes/settings";
import { NotifyButton } from "../approvals/notify-button";
import { IfAllowed } from "../data/me";
import { type NotificationState, useNotificationState } from "../data/notifications";
import { useActions } from "../data/session";
import { useWebhooks } from "../data/settings-queries";
import { useAction } from "../data/use-action";
import { ActionDialog } from "../ui/action-dialog";
import { Button } from "../ui/button";
import { CheckList, type Option, SelectField } from "../ui/choices";
import { TextField } from "../ui/fields";
import { PANEL_CLASS } from "../ui/panel";
import { Age, Name, Tag } from "../ui/text";
import { useForm } from "../ui/use-form";
import { List, RemoveButton, Row, Section, ShownOnce } from "./section";

const TOPIC_WORDS: Record<NoticeTopic, string> = {
  requests: "Requests and decisions",
  attention: "An agent needs you",
  alerts: "Alerts and budget warnings",
  survivors: "A kill left processes running",
};

const FORMATS: Option<WebhookFormat>[] = [
  { value: "json", name: "Signed JSON" },
  { value: "slack", name: "Slack" },
  { value: "ntfy", name: "ntfy" },
];

const FORMAT_HINTS: Record<WebhookFormat, { use: string; example: string }> = {
  json: { use: "For a program of your own.", example: "https://hooks.example.com/curfew" },
  slack: { use: "For a channel's incoming webhook.", example: "https://hooks.slack.com/services/…" },
  ntfy: {
    use: "For a phone: subscribe to the same topic in the ntfy app. Whoever knows an open topic can read it, so choose one that is hard to guess. A tap opens Curfew, if the phone can reach it.",
    example: "https://ntfy.sh/your-secret-topic",
  },
};

const STATE_WORDS: Record<NotificationState, string> = {
  granted: "They are on in this browser, while a Curfew tab is open.",
  default: "They are off in this browser.",
  denied: "This browser blocks them. Allow them in its settings for this site.",
  unsupported: "This browser offers none here. They need HTTPS, or Curfew on this same machine.",
};

function AddDialog({ onClose }: { onClose(): void }): ReactNode {
  const { values, set, bind } = useForm({
    url: "",
    format: "json" as WebhookFormat,
    topics: [...NOTICE_TOPICS],
  });
  const showSecret = ({ webhook, secret }: { webhook: WebhookView; secret: string }): ReactNode =>
    webhook.format === "json" && (
      <ShownOnce
        text="Check each delivery's signature with this secret and any Standard Webhooks library."
        secret={secret}
      />
    );
  return (
    <ActionDialog
      title="New webhook"
      action={useActions().addHook}
      input={values}
      submit="Add"
      result={showSecret}
      onClose={onClose}
    >
      <TextField
        data-autofocus
        mono
        required
        type="url"
        label="Address"
        placeholder={FORMAT_HINTS[values.format].example}
        hint="Only its host is shown afterwards."
        {...bind("url")}
      />
      <SelectField
        label="Format"
        hint={FORMAT_HINTS[values.format].use}
        options={FORMATS}
        {...bind("format")}
      />
      <CheckList
        label="Send"
        options={NOTICE_TOPICS.map((value) => ({ value, name: TOPIC_WORDS[value] }))}
        values={values.topics}
        onChange={(topics) => set({ topics })}
      />
    </ActionDialog>
  );
}

function Webhook({
  webhook: { id, host, format, topics, pending, lastAttempt },
}: {
  webhook: WebhookView;
}): ReactNode {
  const actions = useActions();
  const test = useAction(actions.testHook);
  const failure = test.error?.message ?? lastAttempt?.failure;
  return (
    <Row
      title={
        <>
          <Name>{host}</Name> <Tag>{FORMATS.find(({ value }) => value === format)?.name}</Tag>
        </>
      }
      detail={
        <>
          {topics.map((topic) => TOPIC_WORDS[topic]).join(" · ")}
          <span role="status" className={failure ? "block text-danger" : "block"}>
            {lastAttempt ? (
              <>
                {failure ? "Failed" : "Delivered"} <Age since={lastAttempt.at} /> ago.{" "}
              </>
            ) : (
              "Nothing sent yet. "
            )}
            {failure} {pending > 0 && `${pending} waiting.`}
          </span>
        </>
      }
    >
      <Button variant="ghost" size="small" busy={test.isPending} onClick={() => test.mutate(id)}>
        Send a test
      </Button>
      <RemoveButton
        verb="Remove"
        name={host}
        id={id}
        action={actions.dropHook}
        consequence="Notifications that it has not yet received are dropped."
      />
    </Row>
  );
}

function Webhooks(): ReactNode {
  const query = useWebhooks();
  return (
    <Section
      title="Webhooks"
      text="Send notifications to a phone with ntfy, to Slack, or to a program of your own. Each is tried for about two hours, and a webhook that is down never delays a stop."
      add={{
        label: "New webhook",
        needs: "change the settings",
        dialog: (onClose) => <AddDialog onClose={onClose} />,
      }}
    >
      <List what="webhooks" query={query} items={query.data?.webhooks}>
        {(webhook) => <Webhook key={webhook.id} webhook={webhook} />}
      </List>
    </Section>
  );
}

export function Notifications(): ReactNode {
  const { state } = useNotificationState();
  return (
    <>
      <Section
        title="Browser notifications"
        text="For requests that you can decide, decisions on your own, agents that need a person, alerts, budget warnings, and kills that left processes running."
      >
        <div className={`${PANEL_CLASS} flex min-h-12 items-center justify-between gap-3 px-4 py-2`}>
          {STATE_WORDS[state]} <NotifyButton />
        </div>
      </Section>
      <IfAllowed to="change the settings">
        <Webhooks />
      </IfAllowed>
    </>
  );
}
