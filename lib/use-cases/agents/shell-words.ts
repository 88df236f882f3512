/** Reads the simple forms of a shell's line without running it. */

export interface Word {
  value: string;
  /** The same with variables left as they were typed, since they may hold secrets. */
  shown: string;
  /** It begins with `NAME=`, unquoted. */
  isAssignment: boolean;
}

export interface SimpleCommand {
  words: Word[];
  /** False if only a shell could expand a word, as with `*` or `$(…)`. */
  isExact: boolean;
}

/** Undefined for a variable whose value is not known yet. */
type Lookup = (name: string) => string | undefined;

const VARIABLE = String.raw`\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}`;
const SUBSTITUTION = String.raw`\$\([^()]*\)|\$\{[^{}]*\}|${"`[^`]*`"}`;
const DOUBLE_QUOTED = String.raw`"(?:\\.|${SUBSTITUTION}|[^"\\${"`"}])*"`;
const PIECE = new RegExp(
  String.raw`&&|;|[ \t]+|\\.|'[^']*'|${DOUBLE_QUOTED}|${VARIABLE}|${SUBSTITUTION}|[^ \t\n'"\\$${"`"}|&;<>()]+`,
  "gsy",
);
const QUOTED_PIECE = new RegExp(String.raw`\\[$${"`"}"\\\n]|${VARIABLE}|${SUBSTITUTION}|.`, "gs");
const IS_VARIABLE = new RegExp(`^(${VARIABLE})$`);
const PUBLIC_VARIABLE = /^(HOME|PWD|USER|LOGNAME|TMPDIR)$/;

function commandOf(pieces: string[], lookup: Lookup): SimpleCommand {
  const words: Word[] = [];
  let word: Word | null = null;
  let isExact = true;

  const append = (value: string, shown = value): void => {
    if (!word) {
      word = { value: "", shown: "", isAssignment: false };
      words.push(word);
    }
    word.value += value;
    word.shown += shown;
  };
  const leaveToShell = (piece: string): void => {
    isExact = false;
    append(piece);
  };
  const isInAssignment = (): boolean => word !== null && words.every(({ isAssignment }) => isAssignment);
  const isProgram = (): boolean => words.every((other) => other.isAssignment || other === word);

  function expand(piece: string, isQuoted: boolean): void {
    const name = piece.replace(/[${}]/g, "");
    const value = IS_VARIABLE.test(piece) ? lookup(name) : undefined;
    const isWhole = isQuoted || isInAssignment();
    if (value === undefined || (!isWhole && /[*?[]/.test(value))) {
      leaveToShell(piece);
      return;
    }
    for (const [index, part] of (isWhole ? [value] : value.split(/[ \t\n]+/)).entries()) {
      if (index > 0) word = null;
      if (part || isWhole) append(part, PUBLIC_VARIABLE.test(name) || isProgram() ? part : piece);
    }
  }

  function appendBare(piece: string, endsWord: boolean): void {
    const isFirst = word === null;
    append("");
    const last = words.at(-1) as Word;
    if (isFirst) last.isAssignment = /^[A-Za-z_]\w*=/.test(piece);
    const tilde = isInAssignment() ? /(?<=^\w+=|:)~[^/:]*/g : isFirst ? /^~[^/]*/g : /(?!)/g;
    if (!isInAssignment() && (/[*?]|\[.*\]/.test(piece) || (isFirst && piece.startsWith("#"))))
      isExact = false;
    append(
      piece.replace(tilde, (prefix, at: number) => {
        // Another user's home, or a tilde that runs on into quotes.
        const home = prefix === "~" && (endsWord || at + 1 < piece.length) ? lookup("HOME") : undefined;
        isExact &&= home !== undefined;
        return home ?? prefix;
      }),
    );
  }

  for (const [index, piece] of pieces.entries()) {
    if (/^[ \t]/.test(piece)) word = null;
    else if (piece.startsWith("'")) append(piece.slice(1, -1));
    else if (piece === "\\\n") continue;
    else if (piece.startsWith("\\")) append(piece.slice(1));
    else if (/^[$`]/.test(piece)) expand(piece, false);
    else if (!piece.startsWith('"')) appendBare(piece, /^[ \t]/.test(pieces[index + 1] ?? " "));
    else {
      append("");
      for (const part of piece.slice(1, -1).match(QUOTED_PIECE) ?? []) {
        if (/^[$`]/.test(part)) expand(part, true);
        else append(part === "\\\n" ? "" : part.replace(/^\\(?=.)/, ""));
      }
    }
  }
  return { words, isExact };
}

/** The commands of a line that has only `&&` and `;` between them. Null if it has a pipe, a redirection or the like. */
export function simpleCommands(line: string, lookup: Lookup): SimpleCommand[] | null {
  const pieces = line.trim().match(PIECE) ?? [];
  if (pieces.join("") !== line.trim()) return null;
  const groups: string[][] = [[]];
  for (const piece of pieces) {
    if (piece === "&&" || piece === ";") groups.push([]);
    else groups.at(-1)?.push(piece);
  }
  return groups.map((group) => commandOf(group, lookup)).filter(({ words }) => words.length > 0);
}
