import type { ReactNode } from "react";
import { PASSWORD_RULE } from "@/lib/model/password-rules";
import { useMe } from "../data/me";
import { useActions } from "../data/session";
import { useUsers } from "../data/settings-queries";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { TextField } from "../ui/fields";
import { ErrorNotice, Notice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { useForm } from "../ui/use-form";
import { Section } from "./section";

const BLANK = { current: "", password: "" };

export function Password(): ReactNode {
  const { actor } = useMe();
  const hasOne = useUsers()
    .data?.users.find(({ id }) => id === actor.id)
    ?.signsInWith.includes("password");
  const { values, set, bind } = useForm(BLANK);
  const saving = useAction(useActions().setPassword);
  return (
    <Section
      title="Your password"
      text={`With it you can sign in as ${actor.name} from any browser. Setting it signs your other browsers out.`}
    >
      <form
        className={`${PANEL_CLASS} max-w-md space-y-3 p-4`}
        onSubmit={(event) => {
          event.preventDefault();
          saving.mutate(values, { onSuccess: () => set(BLANK) });
        }}
      >
        {hasOne && (
          <TextField
            required
            type="password"
            label="Current password"
            autoComplete="current-password"
            {...bind("current")}
          />
        )}
        <TextField
          required
          type="password"
          label="New password"
          hint={`${PASSWORD_RULE}.`}
          autoComplete="new-password"
          {...bind("password")}
        />
        <ErrorNotice error={saving.error} />
        {saving.isSuccess && <Notice tone="good" role="status" title="Your password is set." />}
        <Button type="submit" variant="primary" busy={saving.isPending}>
          Set password
        </Button>
      </form>
    </Section>
  );
}
