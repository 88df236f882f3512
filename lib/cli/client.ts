import http from "node:http";
import { text } from "node:stream/consumers";
import type { Call, StreamCall } from "@/lib/api/calls";
import { readClientFile } from "@/lib/config/client-file";
import { resolveHome } from "@/lib/config/home";
import { CLI_USER_AGENT, PATIENCE_HEADER, PID_HEADER } from "@/lib/model/headers";
import { OFFLINE_HINT } from "@/lib/model/wording";
import { CurfewError, type ErrorBody, errnoOf, messageOf } from "@/lib/util/errors";
import { type HttpCall, toHttp } from "@/lib/util/query";
import { startTimeLimit } from "@/lib/util/wait";

const TIMEOUT_MS = 60_000;

/** Less than the timeout, so that the server has dropped a call by the time that it is reported as failed. */
const PATIENCE_MS = 50_000;
const GO_AHEAD_MS = 20_000;

const SLOW_MS = 5000;

const NO_ANSWER = "it did not answer in time";
const MAY_HAVE_ACTED = "It may have been recorded just before, and would then go on: look in `curfew log`.";

/** Someone whose agent is burning money should not have to wait for the timeout to learn of the other way. */
function hintIfSlow(request: http.ClientRequest): void {
  if (!process.stderr.isTTY || request.path.includes("waitMs=")) return;
  const cancel = startTimeLimit(SLOW_MS, () => console.error(`Still waiting for Curfew. ${OFFLINE_HINT}`));
  for (const event of ["continue", "response", "close"]) request.once(event, cancel);
}

/** REST over node:http, which loads faster than fetch and has no list of forbidden ports. */
export class Client {
  readonly url: string;
  private readonly token: string | undefined;

  constructor(private readonly userAgent = CLI_USER_AGENT) {
    const home = resolveHome();
    const local = readClientFile(home);
    const url = process.env.CURFEW_URL || local?.url;
    if (!url)
      throw new CurfewError(
        "UNAVAILABLE",
        `No Curfew server has run on ${home.root}.`,
        `Start one with \`curfew serve\`. ${OFFLINE_HINT}`,
      );
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new CurfewError(
        "INVALID_ARGUMENT",
        `"${url}" is not a web address.`,
        "Set CURFEW_URL to one such as http://127.0.0.1:4747.",
      );
    }
    this.url = url.replace(/\/+$/, "");
    // The local admin's token is never sent to a server on another machine.
    this.token =
      process.env.CURFEW_TOKEN || (this.isLocal || this.url === local?.url ? local?.token : undefined);
  }

  get isLocal(): boolean {
    return ["127.0.0.1", "localhost", "[::1]"].includes(new URL(this.url).hostname);
  }

  readonly call: Call = async (address, ...[input]) => this.parse(await this.send(toHttp(address, input)));

  readonly stream: StreamCall<Promise<http.IncomingMessage>> = (address, ...[input]) =>
    this.send(toHttp(address, input));

  /** The body of a successful answer, as a stream. */
  private async send({ method, path, body }: HttpCall): Promise<http.IncomingMessage> {
    const isChange = method !== "GET";
    let isSent = false;
    const headers = {
      "user-agent": this.userAgent,
      ...(!process.env.CURFEW_TOKEN && this.isLocal && { [PID_HEADER]: String(process.pid) }),
      "content-type": "application/json",
      ...(isChange && { [PATIENCE_HEADER]: String(PATIENCE_MS) }),
      // A server that has hung would read the call when it recovers. So the body waits until the server asks for it.
      ...(body !== undefined && {
        expect: "100-continue",
        "content-length": String(Buffer.byteLength(body)),
      }),
      ...(this.token && { authorization: `Bearer ${this.token.trim()}` }),
    };
    const transport = this.url.startsWith("https:") ? await import("node:https") : http;
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = transport.request(this.url + path, { method, headers, timeout: TIMEOUT_MS }, resolve);
      const giveUp = (): void => void request.destroy(new Error(NO_ANSWER));
      request.on("timeout", giveUp).on("error", reject);
      hintIfSlow(request);
      if (body === undefined) return void request.end(() => (isSent = true));
      const stopWaiting = startTimeLimit(GO_AHEAD_MS, giveUp);
      request.once("close", stopWaiting).once("response", stopWaiting);
      request.once("continue", () => {
        stopWaiting();
        isSent = true;
        request.end(body);
      });
    }).catch((error) => {
      const cause = errnoOf(error) === "ECONNREFUSED" ? "nothing listens there" : messageOf(error);
      throw this.unreachable(
        cause,
        !isChange ? "" : isSent ? MAY_HAVE_ACTED : "The call was not sent, and will not run.",
      );
    });
    if (response.statusCode === 200) return response;
    const { error } = await this.parse<{ error?: ErrorBody }>(response);
    throw error?.code
      ? new CurfewError(error.code, error.message, error.hint)
      : this.unreachable(`it answered ${response.statusCode}`, isChange ? MAY_HAVE_ACTED : "");
  }

  private async parse<Answer>(response: http.IncomingMessage): Promise<Answer> {
    try {
      return JSON.parse(await text(response));
    } catch {
      throw this.unreachable(`its answer, with status ${response.statusCode}, was not Curfew's`);
    }
  }

  private unreachable(cause: string, fate = ""): CurfewError {
    return new CurfewError(
      "UNAVAILABLE",
      `Curfew cannot be reached at ${this.url}: ${cause}. ${fate}`.trim(),
      `${cause === NO_ANSWER ? "It may be hung: `curfew doctor` checks" : "Start it with `curfew serve`"}. ${OFFLINE_HINT}`,
    );
  }
}
