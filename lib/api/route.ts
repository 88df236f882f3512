import type { z } from "zod";
import type { Context } from "@/lib/runtime/runtime";

export interface Incoming {
  /** The query of a GET or DELETE, and the body of anything else. The use case parses it. */
  input: object;
  /** The path's one parameter, if it has one. */
  id: string;
  request: Request;
}

type Method = "get" | "post" | "patch" | "delete";
type Address = `${Uppercase<Method>} /${string}`;

export interface Route {
  address: Address;
  method: Method;
  path: string;
  summary: string;
  /** The schema that the use case parses its input with. */
  input?: z.ZodType;
  /** The shape of the JSON, or the media type of an answer that is not JSON. */
  answer: z.ZodType | string;
  /** Its answer holds a token or a link that signs in. */
  givesAccess?: boolean;
  run(ctx: Context, call: Incoming): unknown;
}

type Described<Input, Answer> = { summary: string; input?: Input; answer: Answer; givesAccess?: boolean };
type Result<Answer> = Answer extends z.ZodType ? z.output<Answer> : Response;

/** It keeps its address and schemas in its type, from which `calls.ts` types the clients. */
interface TypedRoute<At extends Address, Input extends Route["input"], Answer extends Route["answer"]>
  extends Route {
  address: At;
  input: Input;
  answer: Answer;
}

/** The compiler holds each use case to the shape that its route declares. */
export function route<
  At extends Address,
  Answer extends Route["answer"],
  Input extends Route["input"] = undefined,
>(
  address: At,
  about: Described<Input, Answer>,
  run: (ctx: Context, call: Incoming) => Result<NoInfer<Answer>> | Promise<Result<NoInfer<Answer>>>,
): TypedRoute<At, NoInfer<Input>, Answer> {
  const [method = "", path = ""] = address.split(" ");
  return {
    address,
    method: method.toLowerCase() as Method,
    path,
    ...about,
    input: about.input as Input,
    run,
  };
}

export function download(body: BodyInit, contentType: string, fileName: string): Response {
  return new Response(body, {
    headers: { "Content-Type": contentType, "Content-Disposition": `attachment; filename="${fileName}"` },
  });
}
