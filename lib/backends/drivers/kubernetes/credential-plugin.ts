// The library would run a plugin once for each concurrent API call, and again for every call if its answer has no
// expiry. This runs it as kubectl does: once at a time, until its credential expires or is refused.

import type { Cluster } from "@kubernetes/client-node";
import { z } from "zod";
import { messageOf } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { oneLine } from "@/lib/util/terminal-text";
import { bestEffort } from "@/lib/util/wait";

/** Long enough for a person to sign in through a browser. */
const RUN_MS = 300_000;

/** Once it has run for this long, calls no longer wait for it. */
const WAIT_MS = 30_000;
const FIRST_BACKOFF_MS = 2000;
const MAX_BACKOFF_MS = 60_000;

/** A credential that arrives already expired, as with a wrong clock, is still tried for this long. */
const SHORTEST_LIFE_MS = 10_000;

/** A kubeconfig user's `exec`. */
export interface PluginSettings {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
  installHint?: string;
}

const answerSchema = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(
      ({ token, clientCertificateData, clientKeyData }) => token || (clientCertificateData && clientKeyData),
    ),
});

/** The same fields as a kubeconfig user has. */
export interface Credential {
  token: string | undefined;
  certData: string | undefined;
  keyData: string | undefined;
}

const base64 = (text?: string | null): string | undefined =>
  text ? Buffer.from(text).toString("base64") : undefined;

function parseAnswer(text: string): z.output<typeof answerSchema>["status"] {
  try {
    return answerSchema.parse(JSON.parse(text)).status;
  } catch {
    // What it printed may be a secret.
    throw new Error("it printed no ExecCredential with a token or a certificate");
  }
}

export class CredentialPlugin {
  private cached: { credential: Credential; expiresAt: number } | null = null;
  private running: { done: Promise<void>; startedAt: number } | null = null;
  private backoff = { until: 0, nextMs: FIRST_BACKOFF_MS, cause: "" };
  private readonly closing = new AbortController();

  constructor(
    private readonly settings: PluginSettings,
    private readonly cluster: Cluster | null,
  ) {}

  async credential(): Promise<Credential> {
    if (this.cached && this.cached.expiresAt <= Date.now()) this.cached = null;
    if (!this.cached && !this.running && performance.now() >= this.backoff.until) this.start();
    if (this.running)
      await bestEffort(this.running.done, Math.max(0, this.running.startedAt + WAIT_MS - performance.now()));
    if (this.cached) return this.cached.credential;
    throw new Error(
      `the credential plugin ${this.settings.command} ${this.running ? "is still running" : this.backoff.cause}`,
    );
  }

  noteAccepted(): void {
    this.backoff.nextMs = FIRST_BACKOFF_MS;
  }

  noteRefused(credential: Credential): void {
    if (this.cached?.credential !== credential) return;
    this.cached = null;
    this.backOff("gave a credential that the cluster refused");
  }

  close(): void {
    this.closing.abort();
  }

  private backOff(cause: string): void {
    const { nextMs } = this.backoff;
    this.backoff = { until: performance.now() + nextMs, nextMs: Math.min(2 * nextMs, MAX_BACKOFF_MS), cause };
  }

  private start(): void {
    const done = this.run()
      .catch((error) => this.backOff(`failed: ${messageOf(error).replace(/\.$/, "")}`))
      .finally(() => {
        this.running = null;
      });
    this.running = { done, startedAt: performance.now() };
  }

  private async run(): Promise<void> {
    const { apiVersion, command, args, env, provideClusterInfo, installHint = "" } = this.settings;
    const cluster = {
      server: this.cluster?.server,
      "tls-server-name": this.cluster?.tlsServerName,
      "insecure-skip-tls-verify": this.cluster?.skipTLSVerify,
      "certificate-authority-data": this.cluster?.caData,
      "proxy-url": this.cluster?.proxyUrl,
    };
    const spec = { interactive: false, ...(provideClusterInfo && { cluster }) };
    const { status, stdout, stderr } = await exec(command, args ?? [], {
      timeoutMs: RUN_MS,
      signal: this.closing.signal,
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
      },
    }).catch((error) => Promise.reject(new Error(oneLine(`${messageOf(error)} ${installHint}`).trim())));
    if (status !== 0) throw new Error(oneLine(stderr).trim().slice(-300) || `exit status ${status}`);
    const { token, clientCertificateData, clientKeyData, expirationTimestamp } = parseAnswer(stdout);
    const expiresAt = Date.parse(expirationTimestamp ?? "") || Number.POSITIVE_INFINITY;
    this.cached = {
      credential: {
        token: token ?? undefined,
        certData: base64(clientCertificateData),
        keyData: base64(clientKeyData),
      },
      expiresAt: expiresAt > Date.now() ? expiresAt : Date.now() + SHORTEST_LIFE_MS,
    };
  }
}
