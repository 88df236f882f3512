export const SETTINGS_SECTIONS = {
  people: "People",
  tokens: "Tokens",
  password: "Your password",
  "finding-agents": "Finding agents",
  templates: "Templates",
  workspaces: "Workspaces and rules",
  "standing-approvals": "Standing approvals",
  schedules: "Schedules",
  policies: "Policies",
  notifications: "Notifications",
  backends: "Backends",
  "saved-screens": "Saved screens",
  snapshots: "Rescue snapshots",
};

export type SettingsSection = keyof typeof SETTINGS_SECTIONS;
