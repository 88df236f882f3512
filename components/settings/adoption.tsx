import type { ReactNode } from "react";
import type { AdoptionSettings } from "@/lib/model/shapes/backends";
import { IfAllowed, useCan } from "../data/me";
import { useAdoptionSettings } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { ActionDialog } from "../ui/action-dialog";
import { Choice, TextArea } from "../ui/fields";
import { LoadState } from "../ui/load-state";
import { ErrorNotice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { Name } from "../ui/text";
import { useForm } from "../ui/use-form";
import { ChangeButton, Section, SettingLine } from "./section";

function FoldersDialog({ settings, onClose }: { settings: AdoptionSettings; onClose(): void }): ReactNode {
  const { values, bind } = useForm({ folders: settings.folders.join("\n") });
  const limit =
    settings.within.length > 0
      ? `all that config.yaml allows: ${settings.within.join(", ")}`
      : "every folder";
  return (
    <ActionDialog
      title="Watched folders"
      description="Agents that are on the fleet already stay there."
      action={useActions().setAdoption}
      input={{ folders: values.folders.split("\n") }}
      submit="Save"
      onClose={onClose}
    >
      <TextArea
        mono
        rows={4}
        label="Folders"
        placeholder="~/src"
        hint={`One a line. Empty for ${limit}.`}
        {...bind("folders")}
      />
    </ActionDialog>
  );
}

function Choices({ settings }: { settings: AdoptionSettings }): ReactNode {
  const change = useAction(useActions().setAdoption);
  const mayChange = useCan("change the settings");
  const { auto, isAutoFixed, folders, within } = settings;
  const watched = folders.length > 0 ? folders : within;
  return (
    <>
      <ul className={`${PANEL_CLASS} divide-y`}>
        <li className="px-4 py-3">
          <Choice
            savesAtOnce
            checked={auto}
            disabled={isAutoFixed || !mayChange}
            hint={
              isAutoFixed
                ? "adopt.auto in config.yaml decides this."
                : "Within seconds of starting, in tmux, Herdr or an ordinary terminal."
            }
            onChange={(isOn) => change.mutate({ auto: isOn })}
          >
            Agents join the fleet by themselves
          </Choice>
        </li>
        <SettingLine
          name="Folders"
          isSet={watched.length > 0}
          button={
            <IfAllowed to="change the settings">
              <ChangeButton
                name="the folders"
                dialog={(onClose) => <FoldersDialog settings={settings} onClose={onClose} />}
              />
            </IfAllowed>
          }
        >
          {watched.length === 0 && "Every folder"}
          {watched.map((folder) => (
            <span key={folder} className="block">
              <Name>{folder}</Name>
            </span>
          ))}
        </SettingLine>
      </ul>
      <ErrorNotice error={change.error} />
    </>
  );
}

export function Adoption(): ReactNode {
  const query = useAdoptionSettings();
  return (
    <Section
      title="Finding agents"
      text="Curfew can watch every agent CLI that you start in these folders. Watching an agent does not type into it or stop it. Pause all and Stop all look for other agents only here."
    >
      {query.data ? <Choices settings={query.data} /> : <LoadState what="these settings" query={query} />}
    </Section>
  );
}
