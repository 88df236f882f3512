import type { z } from "zod";
import type { Context } from "@/lib/runtime/runtime";

export interface Call {
  /** The query of a GET or DELETE, and the body of anything else. The use case parses it. */
  input: object;
  /** The path's one parameter, if it has one. */
  id: string;
  request: Request;
}

export interface Route {
  method: "get" | "post" | "patch" | "delete";
  path: string;
  summary: string;
  /** The schema that the use case parses its input with. */
  input?: z.ZodType;
  /** The shape of the JSON, or the media type of an answer that is not JSON. */
  answer: z.ZodType | string;
  /** Its answer holds a token or a link that signs in. */
  givesAccess?: boolean;
  run(ctx: Context, call: Call): unknown;
}

type Address = `${Uppercase<Route["method"]>} /${string}`;
type Described<Answer> = { summary: string; input?: z.ZodType; answer: Answer; givesAccess?: boolean };

/** The compiler holds each use case to the shape that its route declares. */
export function route<Shape extends z.ZodType>(
  address: Address,
  about: Described<Shape>,
  run: (ctx: Context, call: Call) => z.output<Shape> | Promise<z.output<Shape>>,
): Route;
export function route(
  address: Address,
  about: Described<string>,
  run: (ctx: Context, call: Call) => Promise<Response>,
): Route;
export function route(address: Address, about: Described<Route["answer"]>, run: Route["run"]): Route {
  const [method = "", path = ""] = address.split(" ");
  return { method: method.toLowerCase() as Route["method"], path, ...about, run };
}

export function download(body: BodyInit, contentType: string, fileName: string): Response {
  return new Response(body, {
    headers: { "Content-Type": contentType, "Content-Disposition": `attachment; filename="${fileName}"` },
  });
}
