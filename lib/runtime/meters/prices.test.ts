import { beforeAll, expect, test } from "vitest";
import { Prices } from "./prices";

const prices = new Prices({ "claude-haiku-4-5": { input: 7, output: 7 } });
beforeAll(() => prices.load());

const tokens = { input: 1000, output: 1000, cacheRead: 10_000, cacheWrite: 2000 };
const priceOf = (model, more = {}) => prices.of({ id: "", model, tokens, ...more }, Date.now());

test.each([
  "claude-sonnet-4-5",
  "claude-sonnet-4-5-20250929",
  "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  "claude-sonnet-4-5[1m]",
])("%s has its list price", (model) => expect(priceOf(model)).toEqual({ costUsd: 0.0285, basis: "list" }));

test("a cache that is kept for an hour, and a long context, cost more", () => {
  expect(priceOf("claude-sonnet-4-5", { longCacheWrite: 2000 }).costUsd).toBe(0.033);
  expect(
    priceOf("claude-sonnet-4-5", { tokens: { input: 1e6, output: 0, cacheRead: 0, cacheWrite: 0 } }).costUsd,
  ).toBe(6);
});

test.each(["claude-opus-99", "gpt-99-codex", "gpt-99", "gemini-99-flash"])(
  "%s is priced like the newest of its family",
  (model) => {
    expect(priceOf(model).basis).toBe("estimate");
    expect(priceOf(model).costUsd).toBeGreaterThan(0);
  },
);

test.each(["house-model", "claude-unheard-of-9", "constructor"])("%s has tokens and no cost", (model) => {
  const used = {
    inputTokens: 5,
    outputTokens: 0,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    ...priceOf(model),
  };
  expect(prices.spendOf({ [model]: used }, 0)).toMatchObject({
    inputTokens: 5,
    costUsd: null,
    costUsdPerHour: null,
  });
});

test("config.yaml wins, and its input price stands in for a cache price that is left out", () => {
  expect(priceOf("claude-haiku-4-5-20251001").costUsd).toBe(0.098);
});
