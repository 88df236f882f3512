import fs from "node:fs";
import { isNode, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { CurfewError, messageOf } from "@/lib/util/errors";

function textOf(file: string): string {
  if (!fs.existsSync(file)) return "";
  try {
    const bytes = fs.readFileSync(file);
    // PowerShell's `>` writes UTF-16.
    const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8", {
      fatal: true,
    }).decode(bytes);
    // The parser takes a lone CR for text, and a pasted no-break space for part of a key.
    return text.replace(/\r\n?/g, "\n").replace(/(?<=^[ \u00a0-]*|:)\u00a0/gm, " ");
  } catch (error) {
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `${file} cannot be read: ${messageOf(error)}.`,
      "Save it as UTF-8, readable by you.",
    );
  }
}

/** Reads a settings file. A missing or empty one gives the defaults; a mistake is named with its line. */
export function readYamlFile<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  const lineCounter = new LineCounter();
  const document = parseDocument(textOf(file), { lineCounter, prettyErrors: false });
  const mistake = (offset: number, problem: string): CurfewError =>
    new CurfewError(
      "INVALID_ARGUMENT",
      `${file}, line ${lineCounter.linePos(offset).line}: ${problem}.`,
      "Correct that line and try again.",
    );

  const [syntaxError] = document.errors;
  if (syntaxError) throw mistake(syntaxError.pos[0], syntaxError.message);

  // The parser accepts an alias without an anchor, and fails later without a line number.
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document))
        throw mistake(
          alias.range?.[0] ?? 0,
          `*${alias.source} names no anchor; put quotes around text that starts with *`,
        );
    },
  });

  // A key with nothing under it, as when its lines are commented out, is as good as absent.
  const result = schema.safeParse(document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const keys = [
    ...(issue?.path ?? []),
    ...(issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : []),
  ];
  const node = document.getIn(keys, true);
  throw mistake((isNode(node) && node.range?.[0]) || 0, `${keys.join(".") || "settings"}: ${issue?.message}`);
}
