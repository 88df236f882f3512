import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { messageOf } from "@/lib/util/errors";
import { readIfPresent, tryReadJson } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import type { DockerSettings } from "./settings";

/** Where an engine is. */
export interface Endpoint {
  /** As DOCKER_HOST is written. */
  address?: string;
  /** The Docker context that it came from. */
  context?: string;
  /** The folder of ca.pem, cert.pem and key.pem. */
  certificates?: string;
  skipsVerification?: boolean;
  /** Why the context that is selected cannot be read. */
  problem?: string;
}

const configFolder = (): string => process.env.DOCKER_CONFIG || path.join(os.homedir(), ".docker");

function currentContext(): string | undefined {
  // The docker command goes on without a config that it cannot read, too.
  return tryReadJson<{ currentContext?: string }>(path.join(configFolder(), "config.json"))?.currentContext;
}

function readContext(context: string): Endpoint {
  const [store, id] = [path.join(configFolder(), "contexts"), sha256(context)];
  try {
    const text = readIfPresent(path.join(store, "meta", id, "meta.json"));
    if (text === null) throw new Error("there is none of that name");
    const { Host, SkipTLSVerify } = JSON.parse(text).Endpoints?.docker ?? {};
    if (typeof Host !== "string") throw new Error("it names no engine");
    const folder = path.join(store, "tls", id, "docker");
    const certificates = fs.existsSync(folder) ? folder : undefined;
    return { context, address: Host, certificates, skipsVerification: SkipTLSVerify === true };
  } catch (error) {
    return { context, problem: messageOf(error) };
  }
}

/** What Docker calls the context `default`. */
export function defaultEndpoint(): Endpoint {
  const socket = [
    "/var/run/docker.sock",
    process.env.XDG_RUNTIME_DIR && path.join(process.env.XDG_RUNTIME_DIR, "docker.sock"),
    path.join(os.homedir(), ".docker", "run", "docker.sock"),
  ].find((file) => file && fs.existsSync(file));
  return {
    address: process.env.DOCKER_HOST || (socket && `unix://${socket}`),
    certificates: process.env.DOCKER_CERT_PATH,
  };
}

/** Tries the backend's own settings, and then looks where the docker command would. */
export function findEndpoint({ host, context, certificates }: DockerSettings): Endpoint {
  if (host) return { address: host, certificates };
  const name =
    context || (process.env.DOCKER_HOST ? "default" : process.env.DOCKER_CONTEXT || currentContext());
  const endpoint = name && name !== "default" ? readContext(String(name)) : defaultEndpoint();
  return certificates ? { ...endpoint, certificates } : endpoint;
}
