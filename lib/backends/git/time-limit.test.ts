import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { withTimeLimit } from "./time-limit";

test("one signal ends many commands, and Node prints no warning", async () => {
  const warn = vi.spyOn(process, "emitWarning");
  const preview = new AbortController();
  const commands = Array.from({ length: 50 }, () =>
    withTimeLimit(60_000, preview.signal, (limit) => once(limit, "abort")),
  );
  preview.abort();
  expect(await Promise.all(commands)).toHaveLength(50);
  expect(warn).not.toHaveBeenCalled();
});
