import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "@/lib/util/lines";
import { framesOf } from "./docker/io";
import { parseProcesses } from "./kubernetes/io";
import { parseListing } from "./murmur/cli";
import { Channel } from "./ssh/channel";
import { isUnreachable } from "./unreachable";

fc.configureGlobal({ seed: 1, numRuns: 200 });

test("Docker's frames come out whole, wherever the stream is cut", async () => {
  const frame = fc.record(
    { isError: fc.boolean(), bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)) },
    { noNullPrototype: true },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(frame), fc.integer({ min: 1, max: 20 }), async (frames, size) => {
      const whole = Buffer.concat(
        frames.flatMap(({ isError, bytes }) => [
          Buffer.from([isError ? 2 : 1, 0, 0, 0, 0, 0, 0, bytes.length]),
          bytes,
        ]),
      );
      const pieces = Array.from({ length: Math.ceil(whole.length / size) }, (_, n) =>
        whole.subarray(n * size, (n + 1) * size),
      );
      expect(await Readable.from(framesOf(Readable.from(pieces))).toArray()).toEqual(frames);
    }),
  );
});

test("a process in a Pod cannot pass for another by its name", () => {
  const name = fc.array(fc.constantFrom(")", "(", " ", "Z", "S", "7", "a")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(name, fc.integer({ min: 2 }), (name, pid) => {
      const output = `1\n${pid} (${name}) S 5 ${"0 ".repeat(19)}3 0\n`;
      expect(parseProcesses(output, "")).toMatchObject([{ pid, name, parentPid: 5, memoryBytes: 3 * 4096 }]);
    }),
  );
});

test("a murmur listing that is cut short or garbled is never read as an empty fleet", () => {
  const listing = JSON.stringify([{ slug: "one", phase: "PHASE_RUNNING" }]);
  expect(parseListing(listing)).toMatchObject([{ slug: "one", phase: "running" }]);
  fc.assert(
    fc.property(fc.nat(listing.length - 1), fc.constantFrom("", "\n", "<html>"), (length, rest) => {
      expect(() => parseListing(listing.slice(0, length) + rest)).toThrow(expect.toSatisfy(isUnreachable));
    }),
  );
});

test("a call over SSH gets its own answer, whatever else the host prints", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), fc.oneof(fc.string(), fc.json()), async (text, noise) => {
      const local = new Channel((line) => remote.receive(line), {});
      const remote = new Channel((line) => [noise, line].map((one) => local.receive(one)), {
        echo: (_, said) => said,
      });
      expect(await local.call("echo", [text])).toBe(text);
    }),
  );
});

test("lines end at a line feed and nowhere else, even if a character is cut in two", async () => {
  const line = fc.array(fc.constantFrom("a", "\u2028", "\r", "名", "😀")).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.nat(), async (lines, place) => {
      const whole = Buffer.from(lines.map((text) => `${text}\n`).join(""));
      const cut = place % (whole.length + 1);
      const pieces = Readable.from([whole.subarray(0, cut), whole.subarray(cut)]);
      expect(await Readable.from(linesOf(pieces)).toArray()).toEqual(lines);
    }),
  );
});
