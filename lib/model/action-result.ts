import type { ErrorBody } from "@/lib/util/errors";

/** Next.js hides the message of an error that a server action throws, so actions return theirs. */
export type ActionResult<Data> = { data: Data } | { error: ErrorBody };
