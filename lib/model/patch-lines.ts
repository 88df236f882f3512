export interface PatchLine {
  kind: "file" | "hunk" | "added" | "removed" | "other";
  text: string;
}

const IN_HUNK: Record<string, PatchLine["kind"]> = { "+": "added", "-": "removed", "@": "hunk" };

/** Classifies a patch's lines, and drops header noise. Position matters: inside a hunk, `--- a` is a removed line. */
export function patchLines(patch: string): PatchLine[] {
  let isInHeader = false;
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .flatMap((text): PatchLine[] => {
      if (text.startsWith("diff ")) {
        isInHeader = true;
        return [{ kind: "file", text: text.replace(/^diff --git a\/(.*) b\/\1$/, "$1") }];
      }
      isInHeader &&= !text.startsWith("@@");
      if (isInHeader) return /^(index|---|\+\+\+) /.test(text) ? [] : [{ kind: "other", text }];
      return [{ kind: IN_HUNK[text.charAt(0)] ?? "other", text }];
    });
}
