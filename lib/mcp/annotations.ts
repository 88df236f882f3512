import type { ToolAnnotations } from "@modelcontextprotocol/server";

export const READS: ToolAnnotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const STOPS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: true,
  openWorldHint: false,
};
export const RESUMES: ToolAnnotations = { ...STOPS, destructiveHint: false };
/** A program or a message can do anything, and repeating it is not harmless. */
export const INSTRUCTS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};
