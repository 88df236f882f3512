import type { ReactNode } from "react";
import type { TokenView } from "@/lib/model/shapes/people";
import { IfAllowed, useMe } from "../data/me";
import { useActions } from "../data/session";
import { useTokens, useUsers } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { SelectField } from "../ui/choices";
import { TextField } from "../ui/fields";
import { Age, Expiry, Name, Tag } from "../ui/text";
import { useForm } from "../ui/use-form";
import { List, RemoveButton, Row, Section, ShownOnce } from "./section";

function CreateDialog({ onClose }: { onClose(): void }): ReactNode {
  const { values, bind } = useForm({ label: "", user: useMe().actor.id, expiresIn: "90d" });
  const people = useUsers().data?.users ?? [];
  return (
    <ActionDialog
      title="New token"
      action={useActions().addToken}
      input={{ ...values, expiresIn: values.expiresIn.trim() || null }}
      submit="Create"
      result={({ token }) => (
        <ShownOnce text="Set CURFEW_TOKEN to this, or send it as a bearer token." secret={token} />
      )}
      onClose={onClose}
    >
      <TextField data-autofocus required label="Label" placeholder="What it is for" {...bind("label")} />
      <IfAllowed to="manage people">
        <SelectField
          label="Acts as"
          options={people.map(({ id, name, role }) => ({ value: id, name: `${name} (${role})` }))}
          {...bind("user")}
        />
      </IfAllowed>
      <TextField label="Expires after" hint="Such as 12h or 30d. Empty for never." {...bind("expiresIn")} />
    </ActionDialog>
  );
}

function Token({ token: { id, label, userName, expiresAt, lastUsedAt } }: { token: TokenView }): ReactNode {
  const consequence =
    label === "client.json"
      ? "The command line on Curfew's own machine stops working until the server restarts."
      : "Whatever uses it is refused from now on, even if it is connected already.";
  return (
    <Row
      title={
        <>
          <bdi>{label ?? "No label"}</bdi> <Tag>{userName}</Tag>
        </>
      }
      detail={
        <>
          <Name>{id}</Name> · <Expiry at={expiresAt} /> ·{" "}
          {lastUsedAt ? (
            <>
              used <Age since={lastUsedAt} /> ago
            </>
          ) : (
            "never used"
          )}
        </>
      }
    >
      <RemoveButton
        verb="Revoke"
        name={label ?? id}
        id={id}
        action={useActions().removeToken}
        consequence={consequence}
      />
    </Row>
  );
}

export function Tokens(): ReactNode {
  const query = useTokens();
  return (
    <Section
      title="Tokens"
      text="For the command line, REST and MCP. A token has its owner's role. It is shown only once, when it is made."
      add={{
        label: "New token",
        needs: "manage their own account",
        dialog: (onClose) => <CreateDialog onClose={onClose} />,
      }}
    >
      <List what="tokens" query={query} items={query.data?.tokens}>
        {(token) => <Token key={token.id} token={token} />}
      </List>
    </Section>
  );
}
