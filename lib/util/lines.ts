import { StringDecoder } from "node:string_decoder";

/** Splits at line feeds alone. A current Node's `readline` also splits at U+2028 and U+2029, which JSON may hold. */
export async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<string, undefined> {
  const decoder = new StringDecoder();
  let pending = "";
  for await (const chunk of input) {
    const lines = decoder.write(chunk).split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    yield* lines;
  }
  if (pending) yield pending;
}
