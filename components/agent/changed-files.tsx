import clsx from "clsx";
import type { ReactNode } from "react";
import type { ChangedFile } from "@/lib/backends/git/status";
import type { RepositoryWork } from "@/lib/backends/git/work";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Name } from "../ui/text";

const CHANGE_TONES: Record<ChangedFile["change"], string> = {
  modified: "text-warn",
  added: "text-good",
  untracked: "text-good",
  deleted: "text-danger",
  conflicted: "text-danger",
};

export function ChangedFiles({ work: { files, fileCount } }: { work: RepositoryWork }): ReactNode {
  return (
    <ul
      aria-label="Uncommitted files"
      ref={focusIfScrolling}
      className="max-h-36 space-y-0.5 overflow-y-auto text-xs"
    >
      {files.map(({ path, change }) => (
        <li key={`${change} ${path}`} className="flex gap-2">
          <span className={clsx("w-16 shrink-0", CHANGE_TONES[change])}>{change}</span>
          <span className="wrap-anywhere min-w-0 text-ink">
            <Name>{path}</Name>
          </span>
        </li>
      ))}
      {fileCount > files.length && <li className="text-faint">and {fileCount - files.length} more</li>}
    </ul>
  );
}
