import type * as Library from "@kubernetes/client-node";
import { CurfewError, type ErrorCode, messageOf } from "@/lib/errors";
import { withDeadline } from "@/lib/util/wait";
import { Unreachable } from "../unreachable";
import type { KubernetesSettings } from "./type";

export interface Clients {
  library: typeof Library;
  config: Library.KubeConfig;
  core: Library.CoreV1Api;
  batch: Library.BatchV1Api;
  apps: Library.AppsV1Api;
  /** For a patch that merges. A uid in it is a precondition, since a uid cannot be changed. */
  merging: Library.ConfigurationOptions;
}

const ANSWER_MS = 5000;

const REFUSALS: Record<number, [ErrorCode, string]> = {
  401: ["UNAUTHENTICATED", "Renew the credentials in its kubeconfig."],
  403: ["PERMISSION_DENIED", "Give Curfew the role in deploy/kubernetes/rbac.yaml."],
  404: ["NOT_FOUND", "Check it with kubectl."],
};

/** For `.catch`: the object has gone, or another of that name stands in its place. */
export function unlessGone(error: unknown): null {
  const { status, message } = error as { status?: number; message: string };
  if (status === 404 || ((status === 409 || status === 422) && /\buid\b/i.test(message))) return null;
  throw error;
}

function saidIn(body: unknown): string {
  try {
    return String((typeof body === "string" ? JSON.parse(body) : body).message);
  } catch {
    return String(body);
  }
}

/** The connection to one cluster. The library is large, so it is loaded only where one is configured. */
export class Api {
  private loading: Promise<Clients> | null = null;

  constructor(private readonly settings: KubernetesSettings) {}

  async call<Answer>(ask: (clients: Clients) => Promise<Answer>): Promise<Answer> {
    try {
      this.loading ??= this.load();
      return await withDeadline(ask(await this.loading), ANSWER_MS);
    } catch (error) {
      const { code: status, body } = error as { code?: unknown; body?: unknown };
      if (typeof status !== "number" || status >= 500 || status === 429) {
        // Its kubeconfig may have been mended by the next try.
        this.loading = null;
        throw new Unreachable(`Kubernetes cannot be reached (${body ? saidIn(body) : messageOf(error)}).`);
      }
      if (status === 401) this.loading = null;
      const [code, hint] = REFUSALS[status] ?? ["FAILED_PRECONDITION", "Check the backend's settings."];
      throw Object.assign(new CurfewError(code, `Kubernetes refused: ${saidIn(body)}.`, hint), { status });
    }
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
      core: config.makeApiClient(library.CoreV1Api),
      batch: config.makeApiClient(library.BatchV1Api),
      apps: config.makeApiClient(library.AppsV1Api),
      merging: library.setHeaderOptions("Content-Type", library.PatchStrategy.StrategicMergePatch),
    };
  }
}
