import { COMMITTER_EMAIL, type Repository } from "../repository";
import { SNAPSHOT_SUBJECT } from "./commit";

export interface RefAt {
  ref: string;
  commit: string;
}

export interface FoundRef extends RefAt {
  /** `AGENT_ID/OPERATION_ID`, or `AGENT_ID/RUN_ID` after a crash. All refs of one snapshot share it. */
  snapshot: string;
  isSymbolic: boolean;
  /** Its commit is one that Curfew made. */
  isCurfews: boolean;
  committedAt: Date;
}

export interface Weight {
  bytes: number;
  /** People's own commits that nothing else holds, as after their branch was deleted. */
  strandedCommits: number;
}

/** Only the names that Curfew gives. Any other ref in that folder is someone else's. */
const RESCUE_REF =
  /^refs\/curfew\/rescue\/(ag_[0-9a-f]+\/(?:op|run)_[0-9a-f]+)(-\d+)?(-tree-\d+)?(-staged)?$/;
const FIELDS = ["refname", "objectname", "symref", "committeremail", "committerdate:unix", "subject"];
const EVERY_OTHER_REF = ["--exclude=refs/curfew/*", "--all"];

export function snapshotNameOf(ref: string): string | undefined {
  return ref.match(RESCUE_REF)?.[1];
}

export async function listRescueRefs(repository: Repository): Promise<FoundRef[]> {
  const format = FIELDS.map((field) => `%(${field})`).join("%00");
  const listing = await repository.git(["for-each-ref", `--format=${format}`, "refs/curfew/rescue/"]);
  return listing.split("\n").flatMap((line) => {
    const [ref = "", commit = "", target, email, seconds, subject] = line.split("\0");
    const snapshot = snapshotNameOf(ref);
    if (!snapshot) return [];
    const isCurfews = email === `<${COMMITTER_EMAIL}>` && subject === SNAPSHOT_SUBJECT;
    const committedAt = new Date(Number(seconds) * 1000);
    return { ref, commit, snapshot, isSymbolic: target !== "", isCurfews, committedAt };
  });
}

/** What these refs hold that no branch, tag or HEAD does. Other snapshots may hold it too. */
export async function weighRefs(repository: Repository, refs: FoundRef[]): Promise<Weight> {
  const measure = async (flags: string[], tips: string[]): Promise<number> =>
    Number(await repository.git(["rev-list", ...flags, ...tips, "--not", ...EVERY_OTHER_REF, "--"]));
  const commits = refs.map(({ commit }) => commit);
  const bytes = await measure(["--objects", "--disk-usage", "--missing=allow-any"], commits);
  if (bytes === 0) return { bytes, strandedCommits: 0 };
  const below = refs.map(({ commit, isCurfews }) => (isCurfews ? `${commit}^@` : commit));
  return { bytes, strandedCommits: await measure(["--count"], below) };
}

/** Whether these commits would stay in the repository without Curfew's refs. `also` holds them as a ref would. */
export async function holdsCommits(
  repository: Repository,
  commits: string[],
  also: string[],
): Promise<boolean> {
  const args = ["rev-list", "--max-count=1", ...commits, "--not", ...EVERY_OTHER_REF, ...also, "--"];
  const { status, stdout } = await repository.attempt(args);
  return status === 0 && stdout === "";
}

/** Deletes all of them or none: git refuses if one is no longer at its commit. */
export async function deleteRefs(repository: Repository, refs: RefAt[]): Promise<void> {
  if (!refs.every(({ ref }) => snapshotNameOf(ref))) throw new Error("only rescue refs may be deleted");
  const input = refs.map(({ ref, commit }) => `delete ${ref} ${commit}\n`).join("");
  await repository.git(["update-ref", "--no-deref", "--stdin"], { input });
}
