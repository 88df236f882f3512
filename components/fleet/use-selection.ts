import { useRouter } from "next/navigation";
import { useCallback, useEffect, useRef, useState } from "react";
import { useKeys } from "../ui/use-keys";
import { type Row, selectableIds } from "./arrange";

export interface Selection {
  ids: ReadonlySet<string>;
  /** The row that `j` and `k` move. */
  cursorId: string | null;
  toggle(id: string, extendRange?: boolean): void;
  setMany(ids: string[], isSelected: boolean): void;
  clear(): void;
}

/** Selection and cursor are kept by agent id, never by position. */
export function useSelection(rows: Row[]): Selection {
  const router = useRouter();
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const [cursorId, setCursorId] = useState<string | null>(null);
  // Read through a ref, so that `toggle` stays the same function and rows need not render again.
  const latest = useRef({ rows, ids, anchorId: "" });
  useEffect(() => {
    Object.assign(latest.current, { rows, ids });
  });

  const setMany = useCallback((changed: string[], isSelected: boolean) => {
    setIds(
      (current) =>
        new Set(isSelected ? [...current, ...changed] : [...current].filter((id) => !changed.includes(id))),
    );
  }, []);

  const toggle = useCallback(
    (id: string, extendRange = false) => {
      const order = selectableIds(latest.current.rows);
      const [from, to] = [order.indexOf(latest.current.anchorId), order.indexOf(id)];
      if (to === -1) return;
      const range =
        extendRange && from !== -1 ? order.slice(Math.min(from, to), Math.max(from, to) + 1) : [id];
      setMany(range, !latest.current.ids.has(id));
      latest.current.anchorId = id;
    },
    [setMany],
  );

  const at = rows.findIndex(({ agent }) => agent.id === cursorId);
  const move = (by: number) => (): void =>
    setCursorId(rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.agent.id ?? null);
  const clear = (): void => setIds(new Set());
  useKeys({
    j: move(1),
    k: move(-1),
    x: () => cursorId && toggle(cursorId),
    Enter: () => at !== -1 && router.push(`/agents/${cursorId}`),
    Escape: clear,
  });

  return { ids, cursorId, toggle, setMany, clear };
}
