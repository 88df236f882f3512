import { afterAll, vi } from "vitest";

// A worker goes on to another file, which must not inherit what this one replaced.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
