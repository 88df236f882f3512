import Link from "next/link";
import type { ReactNode } from "react";
import { ROLES, type Role } from "@/db/types";
import { INVITATION_LIFETIME_DAYS } from "@/lib/model/link-lifetime";
import type { Invitation, UserView } from "@/lib/model/shapes/people";
import { capitalise } from "@/lib/util/format";
import { withQuery } from "@/lib/util/query";
import { IfAllowed, useMe } from "../data/me";
import { useActions } from "../data/session";
import { useUsers } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { buttonClass } from "../ui/button";
import { SelectField } from "../ui/choices";
import { TextField } from "../ui/fields";
import { Opener } from "../ui/opener";
import { Tag } from "../ui/text";
import { type Form, useForm } from "../ui/use-form";
import { ChangeButton, List, RemoveButton, Row, Section, ShownOnce } from "./section";

const ROLE_WORDS: Record<Role, string> = {
  viewer: "Sees the fleet, its terminals and History, and changes nothing.",
  operator: "Also starts agents from templates, talks to them, and asks to stop them.",
  approver: "Also approves and rejects other people's requests.",
  admin: "Also runs any command, changes settings, and can override an approval.",
};

function showInvitation({ invitation }: { invitation: Invitation }): ReactNode {
  return (
    <ShownOnce
      text={`Send them this link to set a password. It works once, for ${INVITATION_LIFETIME_DAYS} days.`}
      secret={invitation.url}
    />
  );
}

function RoleAndEmail({
  form,
}: {
  form: Pick<Form<{ role: Role; email: string }>, "bind" | "values">;
}): ReactNode {
  return (
    <>
      <SelectField
        label="Role"
        hint={ROLE_WORDS[form.values.role]}
        options={ROLES.map((value) => ({ value, name: capitalise(value) }))}
        {...form.bind("role")}
      />
      <TextField
        type="email"
        label="Email"
        hint="Optional. Without one they cannot use single sign-on."
        {...form.bind("email")}
      />
    </>
  );
}

function AddDialog({ onClose }: { onClose(): void }): ReactNode {
  const form = useForm({ name: "", role: "operator" as Role, email: "" });
  const input = { ...form.values, email: form.values.email || null };
  return (
    <ActionDialog
      title="Add a person"
      action={useActions().addPerson}
      input={input}
      submit="Add"
      result={showInvitation}
      onClose={onClose}
    >
      <TextField data-autofocus required label="Name" {...form.bind("name")} />
      <RoleAndEmail form={form} />
    </ActionDialog>
  );
}

function ChangeDialog({ user, onClose }: { user: UserView; onClose(): void }): ReactNode {
  const form = useForm({ role: user.role, email: user.email ?? "" });
  const input = {
    id: user.id,
    changes: { role: form.values.role, email: form.values.email || null },
  };
  return (
    <ActionDialog
      title={`Change ${user.name}`}
      description="It takes effect at once, for their tokens and open pages too."
      action={useActions().changePerson}
      input={input}
      submit="Save"
      onClose={onClose}
    >
      <RoleAndEmail form={form} />
    </ActionDialog>
  );
}

function Person({ user }: { user: UserView }): ReactNode {
  const actions = useActions();
  const isMe = useMe().actor.id === user.id;
  const { id, name, role, email, signsInWith } = user;
  const ways = signsInWith.map((way) => (way === "sso" ? "single sign-on" : "a password")).join(" or ");
  return (
    <Row
      title={
        <>
          <bdi>{name}</bdi> <Tag>{role}</Tag> {isMe && <Tag>you</Tag>}
        </>
      }
      detail={[email, ways ? `Signs in with ${ways}` : "No password yet"].filter(Boolean).join(" · ")}
    >
      <Link
        prefetch={false}
        href={withQuery("/history", { tab: "log", actor: name })}
        aria-label={`History of ${name}`}
        className={buttonClass({ variant: "ghost", size: "small" })}
      >
        History
      </Link>
      <IfAllowed to="manage people">
        <ChangeButton name={name} dialog={(onClose) => <ChangeDialog user={user} onClose={onClose} />} />
        <Opener
          variant="ghost"
          size="small"
          aria-label={`Invite again: ${name}`}
          dialog={(onClose) => (
            <ActionDialog
              title={`Invite ${name} again`}
              description="The link sets a new password, and replaces any earlier invitation."
              action={actions.invite}
              input={id}
              submit="Make a link"
              result={showInvitation}
              onClose={onClose}
            />
          )}
        >
          Invite again
        </Opener>
        <RemoveButton
          verb="Remove"
          name={name}
          id={id}
          action={actions.removePerson}
          consequence="Their sessions, tokens and pending requests end at once. History keeps what they did."
        />
      </IfAllowed>
    </Row>
  );
}

export function People(): ReactNode {
  const query = useUsers();
  return (
    <Section
      title="People"
      text="Nobody can sign up: an admin adds each person. Once there is a second approver or admin, kills need approval."
      add={{
        label: "Add a person",
        needs: "manage people",
        dialog: (onClose) => <AddDialog onClose={onClose} />,
      }}
    >
      <List what="people" query={query} items={query.data?.users}>
        {(user) => <Person key={user.id} user={user} />}
      </List>
    </Section>
  );
}
