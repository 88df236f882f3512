/** It keeps a deleted object in place until Curfew has done with it, even through a forced delete or a crash. */
export const FINALIZER = "curfew.dev/verify";

export const ADD_FINALIZER = { finalizers: [FINALIZER] };
export const DROP_FINALIZER = { "$deleteFromPrimitiveList/finalizers": [FINALIZER] };

/** For `.catch`: an object that is already being deleted takes no new finalizer. */
export function unlessDeleting(error: unknown): void {
  if ((error as { status?: number }).status !== 422) throw error;
}
