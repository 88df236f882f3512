import { createMcpHandler } from "@modelcontextprotocol/server";
import { errorResponse } from "@/lib/api/respond";
import { api } from "@/lib/api/router";
import { MCP_USER_AGENT } from "@/lib/model/headers";
import type { Runtime } from "@/lib/runtime/runtime";
import { authenticate } from "@/lib/use-cases/auth/authenticate";
import { CurfewError, type ErrorBody } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { withQuery } from "@/lib/util/query";
import type { Rest } from "./follow";
import { createMcpServer } from "./server";

function restWith(headers: Headers): Rest {
  async function call<Answer>(path: string, body?: object): Promise<Answer> {
    const response = await api.request(`/api/v1${path}`, {
      headers,
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    const { code, message, hint } = answer.error as ErrorBody;
    throw new CurfewError(code, message, hint);
  }
  return { get: (path, query = {}) => call(withQuery(path, query)), post: call };
}

/**
 * Streamable HTTP, without sessions. It accepts only a token, so that a person's cookie is never used as an agent's.
 */
export async function serveMcp(runtime: Runtime, request: Request): Promise<Response> {
  const headers = new Headers({
    authorization: request.headers.get("authorization") ?? "",
    "user-agent": MCP_USER_AGENT,
  });
  try {
    await authenticate(runtime, headers);
  } catch (error) {
    return errorResponse(runtime, error);
  }
  const handler = createMcpHandler(() => createMcpServer(restWith(headers), { version: runtime.version }), {
    maxRequestBodySize: LIMITS.bodyBytes,
  });
  return handler.fetch(request);
}
