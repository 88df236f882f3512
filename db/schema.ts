export * from "./tables/access";
export * from "./tables/agents";
export * from "./tables/approvals";
export * from "./tables/log";
export * from "./tables/messages";
export * from "./tables/notifications";
export * from "./tables/operations";
export * from "./tables/settings";
