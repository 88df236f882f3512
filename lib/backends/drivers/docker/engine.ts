import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import type Docker from "dockerode";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { withDeadline } from "@/lib/util/wait";
import { Unreachable } from "../unreachable";
import { defaultEndpoint, type Endpoint, findEndpoint } from "./endpoint";
import type { DockerSettings } from "./settings";

/** The newest version of the Engine API that these calls were written for. */
const API_MINOR = 47;
const ANSWER_MS = 5000;

function statusOf(error: unknown): number | undefined {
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

const socketOf = (address: string): string => address.slice("unix://".length);

/** /var/run/docker.sock is often a link to a context's socket. */
function realAddress(address: string): string {
  return address.startsWith("unix://") && fs.existsSync(socketOf(address))
    ? fs.realpathSync(socketOf(address))
    : address;
}

/** The connection to one Docker engine, at a version that both sides speak. */
export class Engine {
  private client: Promise<Docker> | null = null;
  private connectedTo: Endpoint | null = null;

  constructor(private readonly settings: DockerSettings) {}

  /** Fixed while connected, so `docker context use` has no effect until the engine stops answering. */
  get endpoint(): Endpoint {
    return (this.client && this.connectedTo) || findEndpoint(this.settings);
  }

  get address(): string | undefined {
    return this.endpoint.address;
  }

  /** It shares this machine's files. */
  get isLocal(): boolean {
    return this.address?.startsWith("unix://") ?? true;
  }

  /** The backend's settings name no engine, and none is where the docker command would look. */
  get isMissing(): boolean {
    const { address, problem } = this.endpoint;
    if (problem || this.settings.host || this.settings.context) return false;
    return !address || (this.isLocal && !fs.existsSync(socketOf(address)));
  }

  /** A missing container proves nothing if it was on another engine. Older handles do not name their engine. */
  requireSameAs(earlier = this.settings.host ?? defaultEndpoint().address): void {
    const { address } = this;
    if (!earlier || !address || realAddress(earlier) === realAddress(address)) return;
    throw new Unreachable(
      `Its container was on the Docker engine at ${earlier}, and the backend now uses ${address}.`,
      "Give the backend that engine as its `host` or `context`, and restart Curfew.",
    );
  }

  /** An engine that does not answer in time is `Unreachable`. Its own errors keep their HTTP status. */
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
      // Connect afresh next time, since the engine may come back as another version.
      const { address, context } = this.endpoint;
      this.client = null;
      const place = [address && `at ${address}`, context && `in the context ${context}`]
        .filter(Boolean)
        .join(" ");
      throw new Unreachable(
        `Docker cannot be reached ${place || "at its usual socket"} (${messageOf(error)}).`,
      );
    }
  }

  private options(endpoint: Endpoint): Docker.DockerOptions {
    const {
      address = "unix:///var/run/docker.sock",
      certificates,
      skipsVerification,
      context,
      problem,
    } = endpoint;
    if (problem) throw new Error(problem);
    if (address.startsWith("unix://"))
      return { socketPath: socketOf(address), host: undefined, protocol: "http" };
    if (!address.startsWith("tcp://"))
      throw new Error(
        "only unix:// and tcp:// addresses can be used; give the backend a `host` or `context` that has one",
      );
    const { hostname, port } = new URL(address);
    const isSecure = Boolean(certificates || skipsVerification);
    const plain = { host: hostname, socketPath: undefined, port: port || (isSecure ? 2376 : 2375) };
    if (!isSecure) return { ...plain, protocol: "http" };
    const [ca, cert, key] = ["ca", "cert", "key"].map((name) => {
      const file = certificates && path.join(certificates, `${name}.pem`);
      // A context need not have all three files.
      return file && (!context || fs.existsSync(file)) ? fs.readFileSync(file) : undefined;
    });
    const unverified = skipsVerification && { agent: new https.Agent({ rejectUnauthorized: false }) };
    return { ...plain, protocol: "https", ca, cert, key, ...unverified };
  }

  private async connect(): Promise<Docker> {
    this.connectedTo = findEndpoint(this.settings);
    const options = this.options(this.connectedTo);
    if (options.socketPath && !fs.existsSync(options.socketPath)) throw new Error("there is no such socket");
    const { default: Client } = await import("dockerode");
    const { ApiVersion, MinAPIVersion } = await new Client(options).version();
    const minor = Math.max(minorOf(MinAPIVersion), Math.min(minorOf(ApiVersion), API_MINOR));
    return new Client({ ...options, version: `v1.${minor}` });
  }
}
