import path from "node:path";
import { groupBy } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { type Diff, diffWorkingTree } from "./diff";
import type { Disk } from "./disk";
import { decodeUtf8 } from "./file-names";
import { type RemoteExec, RemoteMachine } from "./machines/remote-machine";
import { LIST, READ } from "./machines/remote-scripts";
import { Repository } from "./repository";
import { annexOf, copyRepository } from "./snapshots/copy-out";
import { copyLfsObjects } from "./snapshots/lfs";
import { type RescueSnapshot, snapshotOf, takeParts } from "./snapshots/rescue";
import type { LeftOutPath, Part } from "./snapshots/saved";
import { checkWork, type Work } from "./work";

export type { RemoteExec };

interface RemoteDirectory {
  id: string;
  directory: string;
  exec: RemoteExec;
  /** The local folder that snapshots are copied into. */
  rescues: string;
}

/** A directory in a container, a Pod or another machine. Its rescue snapshot is copied out as a git bundle. */
export class RemoteDisk implements Disk {
  readonly id: string;
  private readonly machine: RemoteMachine;

  constructor(private readonly place: RemoteDirectory) {
    this.id = place.id;
    this.machine = new RemoteMachine(place.exec);
  }

  checkWork(abort?: AbortSignal): Promise<Work> {
    return checkWork(this.place.directory, abort, { machine: this.machine });
  }

  diff(): Promise<Diff | null> {
    return diffWorkingTree(this.place.directory, this.machine);
  }

  openRemote(folder: string | null, abort?: AbortSignal): Promise<Repository | null> {
    return Repository.open(folder ?? this.place.directory, abort, { machine: this.machine });
  }

  async listFiles(abort?: AbortSignal): Promise<string[]> {
    return decodeUtf8((await this.machine.ask(LIST, [this.place.directory], abort)) ?? "")
      .split("\n")
      .filter(Boolean);
  }

  async readFile(file: string, maxBytes: number): Promise<string | null> {
    const text = await this.machine.ask(READ, [file, String(maxBytes)]).catch(() => null);
    return text && decodeUtf8(text);
  }

  async rescue(name: string, abort?: AbortSignal, { isAtRisk = false } = {}): Promise<RescueSnapshot | null> {
    const taken = await takeParts(this.place.directory, name, abort, { machine: this.machine, isAtRisk });
    if (!taken) return null;
    const folder = path.join(this.place.rescues, name);
    const parts: Part[] = [];
    let { leftOut } = taken;
    // The work trees of one repository travel in one bundle.
    const groups = groupBy(taken.parts, ({ repository }) => repository.location.commonDirectory);
    for (const [index, group] of [...groups.values()].entries()) {
      const { path: prefix, repository: source } = group[0] as Part;
      try {
        const copy = await copyRepository(this.machine, source, index === 0 ? folder : `${folder}-${index}`);
        for (const part of group) {
          if (!(await copy.resolve(part.ref))) throw new Error("the snapshot is not in the copy");
          parts.push({ ...part, repository: copy });
        }
        const missing = await this.copyContents(source, copy);
        leftOut = leftOut.concat(missing.map((file) => ({ ...file, path: prefix + file.path })));
      } catch (error) {
        if (index === 0 || abort?.aborted) throw error;
        leftOut.push({ path: prefix, reason: `a repository of its own: ${messageOf(error)}` });
      }
    }
    return { ...(await snapshotOf({ ...taken, parts, leftOut })), bundle: `${folder}.bundle` };
  }

  /** Copies the contents that git holds only pointers to (LFS, annex). Returns what it could not copy. */
  private async copyContents(source: Repository, copy: Repository): Promise<LeftOutPath[]> {
    const missing = await copyLfsObjects(this.machine, source, copy).catch((error) => {
      source.abort?.throwIfAborted();
      return [{ path: ".git/lfs/", reason: `it was not copied: ${messageOf(error)}` }];
    });
    return [...missing, ...(await annexOf(source))];
  }
}
