import { listSome } from "@/lib/util/format";
import type { AdoptionSettings } from "./shapes/backends";

export function describeAdoption({ auto, folders, within }: AdoptionSettings): string {
  const watched = folders.length > 0 ? folders : within;
  const where = watched.length > 0 ? `in ${listSome(watched)}` : "in any folder";
  return auto
    ? `Agent CLIs ${where} join the fleet by themselves.`
    : `Agent CLIs ${where} join only when adopted.`;
}
