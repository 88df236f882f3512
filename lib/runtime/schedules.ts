import { allSchedules } from "@/lib/store/schedules";
import { cachedUntilWrite } from "./revisions";

export const currentSchedules = cachedUntilWrite(({ db }) => allSchedules(db));
