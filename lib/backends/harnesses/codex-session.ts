import path from "node:path";
import { isDirectory } from "@/lib/util/files";
import { withoutColour } from "@/lib/util/terminal-text";
import { hasOption, optionValue, withOptions, withoutOptions } from "./arguments";
import { findInput, SYNTAX } from "./codex-interface";
import type { PermissionModes, Permissions, Place, Site } from "./harness";
import { footerOf } from "./screen";
import { entriesOf, followRecords, headOf, homeOf, parseJson } from "./transcripts";

// What Codex's transcript and screen say of a session. Its process never leaves the directory that it was started in.

interface Settings {
  cwd?: unknown;
  approval_policy?: unknown;
  approvals_reviewer?: unknown;
  sandbox_policy?: { type?: string; network_access?: boolean };
  active_permission_profile?: { id?: string };
  permission_profile?: { type?: string; network?: string; file_system?: { entries?: { access?: string }[] } };
}

interface SettingsRecord {
  type: string;
  payload: Settings & { thread_settings?: Settings };
}

export function codexHome(site: Site): string {
  return path.resolve(site.directory, site.env.CODEX_HOME || path.join(homeOf(site), ".codex"));
}

/** Codex writes its settings at each turn, and as soon as a person changes them. */
const lastSettings = followRecords(
  /"turn_context"|"thread_settings"/,
  ({ type, payload }: Partial<SettingsRecord>) =>
    type === "turn_context" ? payload : type === "event_msg" ? payload?.thread_settings : undefined,
);

function directoryOfTranscript(file: string | null | undefined): string | null {
  const cwd =
    file &&
    (lastSettings(file)?.cwd ??
      parseJson<Settings>(`{${headOf(file).match(/"cwd":"(\\.|[^"\\])*"/)?.[0]}}`)?.cwd);
  return typeof cwd === "string" && path.isAbsolute(cwd) ? cwd : null;
}

/** The footer shows its directory, truncated in a narrow window. */
function directoryOnScreen(site: Site, screen: string | null): string | null {
  const items = footerOf(findInput, screen).flatMap((row) => row.trim().split(/ · | {2,}/));
  const shown = items.find((item) => /^(~$|~?\/)/.test(item))?.replace(/^~/, () => homeOf(site));
  if (!shown?.endsWith("…")) return shown && isDirectory(shown) ? shown : null;
  const trees = entriesOf(path.join(codexHome(site), "worktrees")).flatMap(entriesOf);
  const [only, second] = trees.filter((tree) => tree.startsWith(shown.slice(0, -1)) && isDirectory(tree));
  return only && !second && shown.length > path.dirname(only).length ? only : null;
}

function directoryOfArguments({ args, directory }: Site): string | null {
  return hasOption(args, "--worktree")
    ? null
    : path.resolve(directory, optionValue(args, "-C", "--cd") ?? ".");
}

/** Whether this transcript may belong to the directory that the agent works in. */
export function mayBeOwnDirectory(site: Site, file: string): boolean {
  const [own, its] = [site.workDirectory ?? directoryOfArguments(site), directoryOfTranscript(file)];
  return own ? its === own : Boolean(its?.startsWith(path.join(codexHome(site), "worktrees/")));
}

export const place: Place = {
  options: ["--worktree", "-C", "--cd"],
  // The screen comes first: there is no transcript before the first message, or none known when it uses its daemon.
  read: (site, { conversation, screen }) =>
    directoryOnScreen(site, screen) ??
    directoryOfTranscript(conversation?.file) ??
    site.workDirectory ??
    directoryOfArguments(site),
  // Without it, a resume from elsewhere stops to ask which directory is meant.
  enter: (site, directory) => ({
    args: withOptions(site.args, ["--cd", directory]),
    directory: site.directory,
  }),
};

const FULL_ACCESS = "danger-full-access";

/** From the fewest rights to the most. */
const SANDBOXES = ["read-only", "workspace-write", FULL_ACCESS];
const BYPASS_OPTIONS = ["--yolo", "--dangerously-bypass-approvals-and-sandbox"];
const AUTOMATIC_OPTIONS = ["--full-auto", "--approve-for-me"];
const PERMISSION_OPTIONS = [
  ...BYPASS_OPTIONS,
  ...AUTOMATIC_OPTIONS,
  "-s",
  "--sandbox",
  "-a",
  "--ask-for-approval",
];
const PERMISSION_SETTING =
  /^(--config=|-c)?(sandbox_mode|approval_policy|approvals_reviewer|default_permissions)\s*=/;

function sandboxOf({ sandbox_policy: policy, permission_profile: profile }: Settings): string {
  if (policy?.type) return policy.type;
  if (profile?.type === "disabled") return FULL_ACCESS;
  const entries = profile?.file_system?.entries;
  if (!Array.isArray(entries)) return "";
  return entries.some((entry) => entry?.access === "write") ? "workspace-write" : "read-only";
}

function permissionsOf(settings: Settings): Permissions {
  const {
    approval_policy: approval,
    approvals_reviewer: reviewer,
    active_permission_profile: active,
  } = settings;
  const isOffline =
    settings.permission_profile?.network === "restricted" ||
    settings.sandbox_policy?.network_access === false;
  return {
    sandbox: sandboxOf(settings),
    // Those that begin with a colon are built in.
    ...(typeof active?.id === "string" && !active.id.startsWith(":") && { profile: active.id }),
    ...(typeof approval === "string" && { approval }),
    ...(typeof reviewer === "string" && { reviewer }),
    ...(isOffline && { network: "restricted" }),
  };
}

function exceeds(args: string[], { sandbox = "", approval, reviewer }: Permissions): boolean {
  const bypasses = hasOption(args, ...BYPASS_OPTIONS) || args.some((arg) => arg.includes(FULL_ACCESS));
  const automatic = hasOption(args, ...AUTOMATIC_OPTIONS) ? "workspace-write" : "";
  const given = bypasses ? FULL_ACCESS : (optionValue(args, "-s", "--sandbox") ?? automatic);
  const neverAsks =
    hasOption(args, ...BYPASS_OPTIONS) || optionValue(args, "-a", "--ask-for-approval") === "never";
  return (
    SANDBOXES.indexOf(given) > SANDBOXES.indexOf(sandbox) ||
    (neverAsks && approval !== "never") ||
    (hasOption(args, "--approve-for-me") && reviewer === "user")
  );
}

/** The model could print the same words, so the screen is trusted only when it lowers the permissions. */
function loweredOnScreen(args: string[], screen: string): Permissions | null {
  const choices = [
    ...withoutColour(screen).matchAll(/^• Permissions? (?:selection requested:|updated to) (.*\S)/gm),
  ];
  const choice = choices.at(-1)?.[1];
  const asking = { approval: "on-request", reviewer: "user", network: "restricted" };
  if (choice === "Read Only") return { ...asking, sandbox: "read-only" };
  const lowered: Permissions =
    choice === "Approve for me"
      ? { ...asking, sandbox: "workspace-write", reviewer: "auto_review" }
      : { ...asking, sandbox: "workspace-write" };
  const isKnown = choice === "Approve for me" || choice === "Ask for approval";
  return isKnown && !args.includes("read-only") && exceeds(args, lowered) ? lowered : null;
}

function optionsFor(
  { sandbox = "", profile, approval, reviewer, network }: Permissions,
  usesDaemon: boolean,
): string[] {
  // Any -c makes Codex bypass its daemon, which still holds the conversation and would lock it out.
  const setting = (name: string, value: unknown): string[] =>
    usesDaemon ? [] : ["-c", `${name}=${JSON.stringify(value)}`];
  const isOption = approval === "never" || approval === "on-request";
  return [
    ...(profile
      ? setting("default_permissions", profile)
      : SANDBOXES.includes(sandbox)
        ? ["--sandbox", sandbox]
        : []),
    ...(!approval ? [] : isOption ? ["--ask-for-approval", approval] : setting("approval_policy", approval)),
    ...(reviewer && approval !== "never" ? setting("approvals_reviewer", reviewer) : []),
    ...(!profile && network && sandbox === "workspace-write"
      ? setting("sandbox_workspace_write.network_access", false)
      : []),
  ];
}

export const permissions: PermissionModes = {
  read({ site, conversation, screen }) {
    const settings = lastSettings(conversation?.file);
    return settings ? permissionsOf(settings) : loweredOnScreen(site?.args ?? [], screen ?? "");
  },
  apply(args, granted, { isAdopted }) {
    // It exits at --add-dir where its sandbox is read-only.
    const dropped = [...PERMISSION_OPTIONS, ...(granted.sandbox === "read-only" ? ["--add-dir"] : [])];
    const kept = withoutOptions(args, SYNTAX, dropped).filter(
      (arg, index, all) =>
        !PERMISSION_SETTING.test(["-c", "--config"].includes(arg) ? (all[index + 1] ?? "") : arg),
    );
    const usesDaemon = isAdopted && !hasOption(args, "--no-daemon", "-c", "--config");
    return withOptions(kept, optionsFor(granted, usesDaemon));
  },
  exceeds,
};
