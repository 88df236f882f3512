import { useEffect } from "react";
import { needsPerson } from "@/lib/model/status";
import { useMe } from "../data/me";
import { useFleet } from "../data/queries";

const COUNT = /^\(\d+\) /;

/** Begins the tab's title with how many agents and requests need this person. */
export function useTitleCount(): void {
  const count = (useFleet().data ?? []).filter(needsPerson).length + useMe().awaitingReview;
  useEffect(() => {
    function show(): void {
      const title = (count > 0 ? `(${count}) ` : "") + document.title.replace(COUNT, "");
      if (document.title && title !== document.title) document.title = title;
    }
    show();
    // Each page sets a title of its own.
    const observer = new MutationObserver(show);
    observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    return () => observer.disconnect();
  }, [count]);
}
