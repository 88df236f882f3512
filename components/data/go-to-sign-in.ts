import { withQuery } from "@/lib/util/query";

let isLeaving = false;

/** Navigates only once: queries keep failing meanwhile, and a second navigation would cancel the first. */
export function goToSignIn(next = "/"): void {
  if (isLeaving) return;
  isLeaving = true;
  // The Back button can restore this page as it was.
  window.addEventListener(
    "pageshow",
    ({ persisted }) => {
      if (persisted) isLeaving = false;
    },
    { once: true },
  );
  window.location.assign(withQuery("/sign-in", { next: next !== "/" && next }));
}
