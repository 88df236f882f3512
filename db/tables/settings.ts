import { boolean, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { ApprovalRule, Budget, Gate, Policies, TemplateChoice, Verb } from "../types";

/** A workspace exists as soon as an agent names it. It gets a row once it has settings. */
export const workspaces = pgTable("workspaces", {
  name: text("name").primaryKey(),
  /** User ids. */
  managers: jsonb("managers").$type<string[]>().notNull().default([]),
  /** A verb that is left out has the default rule. */
  rules: jsonb("rules").$type<Partial<Record<Verb, ApprovalRule>>>().notNull().default({}),
  policies: jsonb("policies").$type<Policies>().notNull().default({}),
});

/** It has one row while the whole fleet is paused, and none otherwise. */
export const fleetGate = pgTable("fleet_gate", {
  id: text("id").primaryKey().default("fleet"),
  gate: jsonb("gate").$type<Gate>().notNull(),
});

/** What was chosen in the dashboard about adopting. It has at most one row, and `config.yaml` comes before it. */
export const adoptionSettings = pgTable("adoption_settings", {
  id: text("id").primaryKey().default("adoption"),
  auto: boolean("auto").notNull(),
  folders: jsonb("folders").$type<string[]>().notNull(),
});

/** A command that an admin has chosen, and that operators may start. */
export const templates = pgTable("templates", {
  name: text("name").primaryKey(),
  description: text("description"),
  /** One line, as typed at a shell. */
  command: text("command").notNull(),
  /** Agents start in it or below it. Null for anywhere. */
  directory: text("directory"),
  backend: text("backend"),
  harness: text("harness"),
  /** The names of the server's variables that agents get. Values never reach the database. */
  variables: jsonb("variables").$type<string[]>().notNull().default([]),
  /** Agents may start it although it passes variables. */
  openToAgents: boolean("open_to_agents").notNull().default(false),
  operatorChoices: jsonb("operator_choices").$type<TemplateChoice[]>().notNull().default([]),
  budget: jsonb("budget").$type<Budget>(),
});

export type WorkspaceRow = typeof workspaces.$inferSelect;
export type TemplateRow = typeof templates.$inferSelect;
