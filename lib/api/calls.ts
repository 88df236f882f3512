// The route table as its clients see it. Only types, so that no client loads the server or zod.
import type { z } from "zod";
import type { ROUTES } from "./routes";

type AnyRoute = (typeof ROUTES)[keyof typeof ROUTES][number];
type Table = { [Route in AnyRoute as Route["address"]]: Route };

/** Such as "GET /agents/:id", for a route that answers JSON. */
export type Address = Extract<AnyRoute, { answer: z.ZodType }>["address"];
export type ReadAddress = Extract<Address, `GET ${string}`>;
/** For a route that answers a file or a stream. */
export type StreamAddress = Exclude<keyof Table, Address>;

type KeysTaking<Fields, Value> = {
  [Key in keyof Fields]-?: Value extends Fields[Key] ? Key : never;
}[keyof Fields];

/** A field that may be undefined may be left out. */
type InputTo<Schema, Fields = z.input<Schema>> = Omit<Fields, KeysTaking<Fields, undefined>> &
  Partial<Fields>;

/** A query is text on the wire. Its sender gives flags and numbers as they are, and null for what it leaves out. */
type QueryTo<Schema> = {
  [Key in keyof InputTo<Schema>]:
    | (z.output<Schema>[Key & keyof z.output<Schema>] extends boolean
        ? boolean
        : unknown extends InputTo<Schema>[Key]
          ? number | string
          : InputTo<Schema>[Key])
    | (undefined extends InputTo<Schema>[Key] ? null : never);
};

type FieldsOf<At, Schema> = Schema extends z.ZodType
  ? At extends `${"GET" | "DELETE"} ${string}`
    ? QueryTo<Schema>
    : InputTo<Schema>
  : { [Key in never]: never };

/** The route's query or body, and `id` if its path has one. */
export type InputOf<At extends keyof Table> = At extends unknown
  ? FieldsOf<At, Table[At]["input"]> & (At extends `${string}:id${string}` ? { id: string } : unknown)
  : never;

export type AnswerOf<At extends Address> = z.output<Table[At]["answer"]>;

/** The server refuses a field that it does not know. By itself the compiler does so only in a literal. */
type OnlyKnown<Given, Known> = Given extends string | number | boolean | null | undefined | unknown[]
  ? Given
  : unknown extends Known
    ? Given
    : {
        [Key in keyof Given]: Key extends keyof NonNullable<Known>
          ? OnlyKnown<Given[Key], NonNullable<Known>[Key]>
          : never;
      };

/** The input, which may be left out where the route needs none. */
export type Arguments<At extends keyof Table, Given> =
  object extends InputOf<At>
    ? [input?: Given & OnlyKnown<Given, InputOf<At>>]
    : [input: Given & OnlyKnown<Given, InputOf<At>>];

/** A way to call routes, where a wrong address, input or field of the answer does not compile. */
export type Call<Among extends Address = Address> = <At extends Among, Given extends InputOf<At>>(
  address: At,
  ...input: Arguments<At, Given>
) => Promise<AnswerOf<At>>;

/** The same for routes that answer no JSON. */
export type StreamCall<Result> = <At extends StreamAddress, Given extends InputOf<At>>(
  address: At,
  ...input: Arguments<At, Given>
) => Result;
