/** Shares a costly read among all who ask before the event loop next comes round. */
export function oncePerTick<Result>(read: () => Result): () => Result {
  let kept: { result: Result } | null = null;
  return () => {
    if (!kept)
      setImmediate(() => {
        kept = null;
      });
    kept ??= { result: read() };
    return kept.result;
  };
}
