import { createMcpHandler } from "@modelcontextprotocol/server";
import type { Call } from "@/lib/api/calls";
import { errorResponse } from "@/lib/api/respond";
import { api } from "@/lib/api/router";
import { MCP_USER_AGENT } from "@/lib/model/headers";
import type { Runtime } from "@/lib/runtime/runtime";
import { authenticate } from "@/lib/use-cases/auth/authenticate";
import { CurfewError, type ErrorBody } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { toHttp } from "@/lib/util/query";
import { createMcpServer } from "./server";

function restWith(headers: Headers): Call {
  return async (address, ...[input]) => {
    const { method, path, body } = toHttp(address, input);
    const response = await api.request(path, { headers, method, body });
    const answer = await response.json();
    if (response.ok) return answer;
    const { code, message, hint } = answer.error as ErrorBody;
    throw new CurfewError(code, message, hint);
  };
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
