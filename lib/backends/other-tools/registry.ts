import { z } from "zod";
import { Maestro, maestroSettings } from "./maestro";
import { Overdeck, overdeckSettings } from "./overdeck";
import type { OtherTool } from "./tool";

export const toolsSchema = z.strictObject({
  overdeck: overdeckSettings.prefault({}),
  maestro: maestroSettings.prefault({}),
});

export function createOtherTools({ overdeck, maestro }: z.output<typeof toolsSchema>): OtherTool[] {
  return [new Overdeck(overdeck), new Maestro(maestro)];
}
