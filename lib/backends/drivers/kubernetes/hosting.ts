import type { Hosting, Loss, Purpose, Run } from "../contract";
import { handleOf } from "./handle";

export const podHosting: Hosting = {
  lossOf(run: Run, purpose: Purpose): Loss | null {
    const handle = handleOf(run);
    if (!handle) return null;
    const what = `${purpose === "end" ? `Deleting the ${handle.kind}` : "Suspending the Job"} destroys its Pod`;
    return handle.keepsDirectory
      ? {
          description: `${what}. Its directory is on a volume that stays, and its other files are lost.`,
          takesWork: false,
          copy: "first",
        }
      : {
          description: `${what} and its disk. Its repository is copied out first; ignored files, files outside it and the conversation are lost.`,
          takesWork: true,
          copy: "first",
        };
  },

  wakeNote(): string {
    return "Its Job makes a new Pod, which runs its command afresh. Of its old disk only volumes and the rescue snapshot are left.";
  },
};
