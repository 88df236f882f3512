/** Moves the highlight onto one of a menu's rows, and then presses a key. */
export interface Move {
  kind: "move";
  to: number;
  key: string | null;
}

export type Stroke = Move | { kind: "key"; key: string } | { kind: "line"; text: string };

export interface Choice {
  id: string;
  label: string;
  detail: string | null;
  /** Null unless several may be chosen. */
  isTicked: boolean | null;
  stroke: Stroke;
}

/** A question as it stands on a screen, with the way to give each answer. */
export interface Asked {
  text: string;
  summary: string;
  /** The summary leaves out nothing that a yes would allow. */
  isSummaryWhole: boolean;
  isSecret: boolean;
  /** Equal for two screens that show the same question, wherever its highlight is and however it is wrapped. */
  identity: string;
  choices: Choice[];
  /** The highlighted row, and the keys that move it back and on. */
  highlight: { at: number; keys: [back: string, on: string] } | null;
  /** What comes before typed text. Null if it takes none. */
  beforeText: Move[] | null;
}

/** What is particular to one CLI's dialogs. */
export interface DialogStyle {
  /** The first row of a dialog, where no rule is drawn above it. */
  top?: RegExp;
  /** A dialog that matches `about` speaks of what is printed above it, from the row that matches `from`. */
  refersBack?: { about: RegExp; from: RegExp };
  /** The choice that takes typed text, and the key that then opens its field. With no key, the row is the field. */
  textChoice?: { label: RegExp; key: string | null; emptyField?: RegExp };
  /** In the footer while that field is open, when a digit would be typed into it. */
  openField?: RegExp;
  /** In the footer of a dialog where a digit alone chooses nothing. */
  needsEnter?: RegExp;
  /** The labels of choices that stand side by side on one row. */
  buttons?: string[];
}
