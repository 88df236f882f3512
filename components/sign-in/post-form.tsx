import { type ReactNode, useEffect, useRef } from "react";

/** A form that the browser posts itself, and only once until it is edited or its page is shown again. */
export function PostForm({ action, children }: { action: string; children: ReactNode }): ReactNode {
  const isSent = useRef(false);
  useEffect(() => {
    const listening = new AbortController();
    // Back may bring the page out of the browser's cache, as it was left.
    for (const type of ["input", "pageshow"])
      window.addEventListener(
        type,
        () => {
          isSent.current = false;
        },
        { signal: listening.signal },
      );
    return () => listening.abort();
  }, []);
  return (
    <form
      method="post"
      action={action}
      className="space-y-3"
      onSubmit={(event) => {
        if (isSent.current) event.preventDefault();
        isSent.current = true;
      }}
    >
      {children}
    </form>
  );
}
