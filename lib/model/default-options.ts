import type { OperationOptions } from "@/db/types";

export const DEFAULT_OPTIONS: OperationOptions = { allowDirty: false, stop: false, escalate: true };
