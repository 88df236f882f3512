import { z } from "zod";
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { problem } from "@/lib/model/shapes/common";
import type { Route } from "./route";

const FAILURE = {
  description: "The cause and the next step.",
  content: { "application/json": { schema: z.object({ error: problem }) } },
};
const IDEMPOTENCY = z.object({
  "Idempotency-Key": z
    .string()
    .max(255)
    .optional()
    .describe("A retry with the same key within a day gets the first answer, and does not act again."),
});

/** Such as `postOperationsByIdCancel`. */
function operationIdOf({ method, path }: Route): string {
  return (
    method + path.replace(":id", "by-id").replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase())
  );
}

function describe(route: Route, topic: string): ZodOpenApiOperationObject {
  const { method, path, summary, input, answer } = route;
  const hasBody = method === "post" || method === "patch";
  const content =
    typeof answer === "string"
      ? { [answer]: { schema: z.string() } }
      : { "application/json": { schema: answer } };
  return {
    operationId: operationIdOf(route),
    summary,
    tags: [topic],
    requestParams: {
      ...(path.includes(":id") && { path: z.object({ id: z.string() }) }),
      ...(input instanceof z.ZodObject && !hasBody && { query: input }),
      ...(method !== "get" && { header: IDEMPOTENCY }),
    },
    ...(input && hasBody && { requestBody: { content: { "application/json": { schema: input } } } }),
    responses: { 200: { description: "Done.", content }, default: FAILURE },
  };
}

/** Made from the schemas that the use cases parse with, and the shapes that the compiler holds them to. */
export function openApiDocument(routes: Record<string, Route[]>, version: string): { openapi: string } {
  const paths: ZodOpenApiPathsObject = {};
  for (const [topic, group] of Object.entries(routes)) {
    for (const route of group) {
      const path = route.path.replace(":id", "{id}");
      paths[path] = { ...paths[path], [route.method]: describe(route, topic) };
    }
  }
  return createDocument(
    {
      openapi: "3.1.0",
      info: { title: "Curfew", version, description: "Shapes may gain fields, and enums may gain values." },
      servers: [{ url: "/api/v1" }],
      security: [{ token: [] }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      paths,
    },
    {
      override: ({ jsonSchema, io }) => {
        if (io === "output" && jsonSchema.additionalProperties === false)
          delete jsonSchema.additionalProperties;
      },
    },
  );
}
