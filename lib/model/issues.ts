import { unique } from "@/lib/util/collections";
import { foldCase } from "@/lib/util/fold-case";

/** The agents' issue ids that appear among the targets, in lower case. */
export function issuesAmong(targets: string[], named: { issue: string | null }[]): string[] {
  const asked = new Set(targets.map((target) => foldCase(target.replace(/^issue:/, ""))));
  return unique(named.flatMap(({ issue }) => issue?.toLowerCase() ?? [])).filter((issue) =>
    asked.has(foldCase(issue)),
  );
}
