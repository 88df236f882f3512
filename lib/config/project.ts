import { z } from "zod";
import { label } from "@/lib/util/parse";
import { readYamlFile } from "./yaml-file";

const projectSchema = z.strictObject({ workspace: label.optional() });

/** Reads a project's `curfew.yaml`. */
export function loadProjectFile(file: string): z.output<typeof projectSchema> {
  return readYamlFile(file, projectSchema);
}
