export const SPEND_GROUPS = ["agent", "issue", "workspace", "model", "day"] as const;
