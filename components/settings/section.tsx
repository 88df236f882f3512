import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Permission } from "@/lib/model/permissions";
import { IfAllowed } from "../data/me";
import type { Action } from "../data/session";
import { ActionDialog } from "../ui/action-dialog";
import { CopyCommand } from "../ui/copy-command";
import { LoadState } from "../ui/load-state";
import { Opener } from "../ui/opener";
import { PANEL_CLASS } from "../ui/panel";

interface SectionProps {
  title: string;
  text: ReactNode;
  add?: { label: string; needs: Permission; dialog(onClose: () => void): ReactNode };
  children: ReactNode;
}

export function Section({ title, text, add, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="space-y-3">
      <div className="flex items-start justify-between gap-4">
        <div>
          <h2 className="font-semibold text-base">{title}</h2>
          <p className="mt-0.5 max-w-2xl text-muted">{text}</p>
        </div>
        {add && (
          <IfAllowed to={add.needs}>
            <Opener variant="primary" dialog={add.dialog}>
              <Plus /> {add.label}
            </Opener>
          </IfAllowed>
        )}
      </div>
      {children}
    </section>
  );
}

interface ListProps<Item> {
  what: string;
  query: { error: Error | null; refetch(): unknown };
  items: Item[] | undefined;
  children(item: Item): ReactNode;
}

export function List<Item>({ what, query, items, children }: ListProps<Item>): ReactNode {
  return (
    <div className={PANEL_CLASS}>
      {!items && <LoadState what={what} query={query} />}
      {items?.length === 0 && <p className="px-4 py-8 text-center text-muted">There are no {what}.</p>}
      <ul className="divide-y empty:hidden">{items?.map(children)}</ul>
    </div>
  );
}

export function Row({
  title,
  detail,
  children,
}: {
  title: ReactNode;
  detail: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2.5">
      <div className="wrap-anywhere min-w-48 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 font-medium">{title}</div>
        <div className="mt-0.5 text-muted text-xs">{detail}</div>
      </div>
      <div className="flex flex-wrap items-center gap-1 empty:hidden">{children}</div>
    </li>
  );
}

interface SettingLineProps {
  name: string;
  /** False for a setting that is off or empty. */
  isSet: boolean;
  button: ReactNode;
  children: ReactNode;
}

export function SettingLine({ name, isSet, button, children }: SettingLineProps): ReactNode {
  return (
    <li className="flex min-h-9 items-center gap-3 py-1 pr-2 pl-4">
      <span className="w-20 shrink-0 text-muted sm:w-28">{name}</span>
      <span className={`wrap-anywhere min-w-0 flex-1 ${isSet ? "" : "text-faint"}`}>{children}</span>
      {button}
    </li>
  );
}

export function ChangeButton({
  name,
  dialog,
}: {
  name: string;
  dialog(onClose: () => void): ReactNode;
}): ReactNode {
  return (
    <Opener variant="ghost" size="small" aria-label={`Change ${name}`} dialog={dialog}>
      Change
    </Opener>
  );
}

interface RemoveButtonProps {
  verb: "Remove" | "Revoke";
  name: string;
  consequence: string;
  action: Action<string>;
  id: string;
}

export function RemoveButton({ verb, name, consequence, action, id }: RemoveButtonProps): ReactNode {
  return (
    <Opener
      variant="ghost-danger"
      size="small"
      aria-label={`${verb} ${name}`}
      dialog={(onClose) => (
        <ActionDialog
          danger
          title={`${verb} ${name}?`}
          description={consequence}
          action={action}
          input={id}
          submit={verb}
          onClose={onClose}
        />
      )}
    >
      {verb}
    </Opener>
  );
}

export function ShownOnce({ text, secret }: { text: string; secret: string }): ReactNode {
  return (
    <>
      <p className="text-muted">{text} It is shown only this once.</p>
      <CopyCommand command={secret} label="Copy" />
    </>
  );
}
