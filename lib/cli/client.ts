import http from "node:http";
import { text } from "node:stream/consumers";
import type { Call, StreamCall } from "@/lib/api/calls";
import { readClientFile } from "@/lib/config/client-file";
import { resolveHome } from "@/lib/config/home";
import { CLI_USER_AGENT, PID_HEADER } from "@/lib/model/headers";
import { CurfewError, type ErrorBody, errnoOf, messageOf } from "@/lib/util/errors";
import { type HttpCall, toHttp } from "@/lib/util/query";

const TIMEOUT_MS = 60_000;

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
        "Start one with `curfew serve`.",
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
    const headers = {
      "user-agent": this.userAgent,
      ...(!process.env.CURFEW_TOKEN && this.isLocal && { [PID_HEADER]: String(process.pid) }),
      "content-type": "application/json",
      ...(this.token && { authorization: `Bearer ${this.token.trim()}` }),
    };
    const transport = this.url.startsWith("https:") ? await import("node:https") : http;
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = transport.request(this.url + path, { method, headers, timeout: TIMEOUT_MS }, resolve);
      request.on("timeout", () => request.destroy(new Error("it did not answer in time")));
      request.on("error", reject).end(body);
    }).catch((error) => {
      throw this.unreachable(errnoOf(error) === "ECONNREFUSED" ? "nothing listens there" : messageOf(error));
    });
    if (response.statusCode === 200) return response;
    const { error } = await this.parse<{ error?: ErrorBody }>(response);
    throw error?.code
      ? new CurfewError(error.code, error.message, error.hint)
      : this.unreachable(`it answered ${response.statusCode}`);
  }

  private async parse<Answer>(response: http.IncomingMessage): Promise<Answer> {
    try {
      return JSON.parse(await text(response));
    } catch {
      throw this.unreachable(`its answer, with status ${response.statusCode}, was not Curfew's`);
    }
  }

  private unreachable(cause: string): CurfewError {
    return new CurfewError(
      "UNAVAILABLE",
      `Curfew cannot be reached at ${this.url}: ${cause}.`,
      "Start it with `curfew serve`.",
    );
  }
}
