import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type Docker from "dockerode";
import { CurfewError, messageOf } from "@/lib/errors";
import { withDeadline } from "@/lib/util/wait";
import { Unreachable } from "../unreachable";
import type { DockerSettings } from "./type";

/** The newest version of the Engine API that these calls were written for. */
const API_MINOR = 47;
const ANSWER_MS = 5000;

function usualSocket(): string | undefined {
  return [
    "/var/run/docker.sock",
    process.env.XDG_RUNTIME_DIR && path.join(process.env.XDG_RUNTIME_DIR, "docker.sock"),
    path.join(os.homedir(), ".docker", "run", "docker.sock"),
  ].find((socket) => socket && fs.existsSync(socket));
}

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number } | null)?.statusCode;
}

/** For `.catch`: these answers mean that there is nothing to do. */
export function unless(...statuses: number[]): (error: unknown) => null {
  return (error) => {
    if (statuses.includes(statusOf(error) ?? 0)) return null;
    throw error;
  };
}

const minorOf = (version = ""): number => Number(version.split(".")[1] ?? 0);

/** The connection to one Docker engine, at a version that both sides speak. */
export class Engine {
  private client: Promise<Docker> | null = null;

  constructor(private readonly settings: DockerSettings) {}

  get address(): string | undefined {
    const socket = usualSocket();
    return this.settings.host || process.env.DOCKER_HOST || (socket && `unix://${socket}`);
  }

  /** It shares this machine's files. */
  get isLocal(): boolean {
    return this.address?.startsWith("unix://") ?? true;
  }

  /** Nobody has named an engine, and none is in a usual place. */
  get isMissing(): boolean {
    const { address } = this;
    return (
      !address || (!this.settings.host && this.isLocal && !fs.existsSync(address.slice("unix://".length)))
    );
  }

  /** An engine that does not answer in time is `Unreachable`. Its own refusals keep their status. */
  async call<Answer>(ask: (docker: Docker) => Promise<Answer>, timeoutMs = ANSWER_MS): Promise<Answer> {
    try {
      this.client ??= this.connect();
      return await withDeadline(this.client.then(ask), timeoutMs);
    } catch (error) {
      const statusCode = statusOf(error);
      if (statusCode) {
        const refusal = `Docker refused: ${messageOf(error)
          .replace(/^\(HTTP code \d+\).*? - /, "")
          .trim()}.`;
        throw Object.assign(
          new CurfewError("FAILED_PRECONDITION", refusal, "Check it with `docker inspect`."),
          { statusCode },
        );
      }
      if (error instanceof Error && error.name === "AbortError") throw error;
      // It may come back as another version.
      this.client = null;
      throw new Unreachable(
        `Docker cannot be reached at ${this.address ?? "its usual socket"} (${messageOf(error)}).`,
      );
    }
  }

  private options(): Docker.DockerOptions {
    const { address = "unix:///var/run/docker.sock" } = this;
    if (this.isLocal)
      return { socketPath: address.slice("unix://".length), host: undefined, protocol: "http" };
    if (!address.startsWith("tcp://")) throw new Error("only unix:// and tcp:// addresses can be used");
    const { hostname, port } = new URL(address);
    const folder =
      this.settings.certificates ?? (this.settings.host ? undefined : process.env.DOCKER_CERT_PATH);
    const plain = { host: hostname, socketPath: undefined, port: port || (folder ? 2376 : 2375) };
    if (!folder) return { ...plain, protocol: "http" };
    const [ca, cert, key] = ["ca", "cert", "key"].map((name) =>
      fs.readFileSync(path.join(folder, `${name}.pem`)),
    );
    return { ...plain, protocol: "https", ca, cert, key };
  }

  private async connect(): Promise<Docker> {
    const options = this.options();
    if (options.socketPath && !fs.existsSync(options.socketPath)) throw new Error("there is no such socket");
    const { default: Client } = await import("dockerode");
    const { ApiVersion, MinAPIVersion } = await new Client(options).version();
    const minor = Math.max(minorOf(MinAPIVersion), Math.min(minorOf(ApiVersion), API_MINOR));
    return new Client({ ...options, version: `v1.${minor}` });
  }
}
