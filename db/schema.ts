export * from "./tables/access";
export * from "./tables/agents";
export * from "./tables/log";
export * from "./tables/messages";
export * from "./tables/operations";
