import os from "node:os";
import path from "node:path";
import type * as Library from "@kubernetes/client-node";
import { CurfewError, type ErrorCode, messageOf } from "@/lib/util/errors";
import { withDeadline } from "@/lib/util/wait";
import { Unreachable } from "../unreachable";
import { type Credential, CredentialPlugin, type PluginSettings } from "./credential-plugin";
import type { KubernetesSettings } from "./settings";

export interface Clients {
  library: typeof Library;
  config: Library.KubeConfig;
  core: Library.CoreV1Api;
  batch: Library.BatchV1Api;
  apps: Library.AppsV1Api;
  /** For a patch that merges. A uid in it is a precondition, since a uid cannot be changed. */
  merging: Library.ConfigurationOptions;
  plugin: CredentialPlugin | null;
}

const ANSWER_MS = 5000;

const REFUSALS: Record<number, [ErrorCode, string]> = {
  401: ["UNAUTHENTICATED", "Renew the credentials in its kubeconfig."],
  403: ["PERMISSION_DENIED", "Give Curfew the role in deploy/kubernetes/rbac.yaml."],
  404: ["NOT_FOUND", "Check it with kubectl."],
};

/** For `.catch`: the object has gone, or has been replaced by another of that name. */
export function unlessGone(error: unknown): null {
  const { status, message } = error as { status?: number; message: string };
  if (status === 404 || ((status === 409 || status === 422) && /\buid\b/i.test(message))) return null;
  throw error;
}

function messageIn(body: unknown): string {
  try {
    return String((typeof body === "string" ? JSON.parse(body) : body).message);
  } catch {
    return String(body);
  }
}

/** The connection to one cluster. The library is large, so it is loaded only where one is configured. */
export class Api {
  private loading: Promise<Clients> | null = null;
  /** Kept when the kubeconfig is read again, as long as that names the same plugin. */
  private plugin: { key: string; runner: CredentialPlugin } | null = null;

  constructor(private readonly settings: KubernetesSettings) {}

  async call<Answer>(ask: (clients: Clients) => Promise<Answer>): Promise<Answer> {
    let credential: Credential | undefined;
    try {
      this.loading ??= this.load();
      const clients = await this.loading;
      credential = await clients.plugin?.credential();
      if (credential) Object.assign(clients.config.getCurrentUser() ?? {}, credential);
      const answer = await withDeadline(ask(clients), ANSWER_MS);
      if (answer !== clients) clients.plugin?.noteAccepted();
      return answer;
    } catch (error) {
      const { code: status, body } = error as { code?: unknown; body?: unknown };
      if (typeof status !== "number" || status >= 500 || status === 429) {
        // Read the kubeconfig again next time, in case it has been fixed.
        this.loading = null;
        throw new Unreachable(`Kubernetes cannot be reached (${body ? messageIn(body) : messageOf(error)}).`);
      }
      if (status === 401) this.loading = null;
      if (status === 401 && credential) {
        this.plugin?.runner.noteRefused(credential);
        throw new Unreachable("Kubernetes refused the credential that its plugin gave.", REFUSALS[401]?.[1]);
      }
      const [code, hint] = REFUSALS[status] ?? ["FAILED_PRECONDITION", "Check the backend's settings."];
      throw Object.assign(new CurfewError(code, `Kubernetes refused: ${messageIn(body)}.`, hint), { status });
    }
  }

  close(): void {
    this.plugin?.runner.close();
  }

  /** Takes the user's credential plugin away from the library. */
  private takePlugin(config: Library.KubeConfig): CredentialPlugin | null {
    const user = config.getCurrentUser();
    const settings: PluginSettings | undefined = user?.exec;
    if (!user || !settings) return null;
    Object.assign(user, { exec: undefined });
    // kubectl does not run it either for a user who has a credential.
    if (user.token || user.certData || user.certFile) return null;
    if (!settings.command) throw new Error(`the credential plugin of ${user.name} has no command`);
    const file = this.settings.kubeconfig ?? process.env.KUBECONFIG?.split(path.delimiter)[0];
    const folder = file ? path.dirname(file) : path.join(os.homedir(), ".kube");
    const command = settings.command.includes("/")
      ? path.resolve(folder, settings.command)
      : settings.command;
    const cluster = config.getCurrentCluster();
    const key = JSON.stringify([settings, cluster]);
    if (this.plugin?.key !== key) {
      this.close();
      this.plugin = { key, runner: new CredentialPlugin({ ...settings, command }, cluster) };
    }
    return this.plugin.runner;
  }

  private async load(): Promise<Clients> {
    const library = await import("@kubernetes/client-node");
    const { kubeconfig, context } = this.settings;
    const config = new library.KubeConfig();
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
    if (context) config.setCurrentContext(context);
    return {
      library,
      config,
      plugin: this.takePlugin(config),
      core: config.makeApiClient(library.CoreV1Api),
      batch: config.makeApiClient(library.BatchV1Api),
      apps: config.makeApiClient(library.AppsV1Api),
      merging: library.setHeaderOptions("Content-Type", library.PatchStrategy.StrategicMergePatch),
    };
  }
}
