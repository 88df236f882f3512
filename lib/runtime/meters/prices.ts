import type { ModelPrice } from "@pydantic/genai-prices";
import type { ModelUsage, UsageByModel } from "@/db/types";
import type { Tokens, Usage } from "@/lib/backends/harnesses/records/entries";
import type { Config } from "@/lib/config/config";
import type { Spend } from "@/lib/model/shapes/spend";
import { sumSpend } from "@/lib/model/spend";
import { DAY_MS } from "@/lib/util/clock";

type Table = typeof import("@pydantic/genai-prices");

interface Listed {
  price: ModelPrice;
  basis: "list" | "estimate";
}

const MAKERS = ["anthropic", "openai", "google"];
const MAX_CACHED = 1000;

/** Without a gateway's prefix, a cloud's suffix, a date or a context size. */
function plainName(model: string): string {
  return model
    .toLowerCase()
    .replace(/^.*(\/|anthropic\.)/, "")
    .replace(/(\[.*\]|@.*|-v\d+:\d+)$/, "")
    .replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest|preview.*)$/, "");
}

const familyOf = (name: string): string[] => name.split("-").filter((word) => !/^[\d.]+$/.test(word));
const versionOf = (name: string): string => name.match(/\d+/g)?.join(".") ?? "";

/** The family of `gpt-7-codex-max` is `gpt codex max`, or failing that `gpt codex`, or `gpt`. */
function newestOfFamily(table: Table, name: string): string | undefined {
  const known = MAKERS.flatMap((providerId) => table.findProvider({ providerId })?.models ?? [])
    .map(({ id }) => ({ id, plain: plainName(id) }))
    .filter(({ plain }) => versionOf(plain))
    .sort((a, b) => versionOf(b.plain).localeCompare(versionOf(a.plain), "en", { numeric: true }));
  const family = familyOf(name);
  // Claude's families differ tenfold in price, and `claude` alone names only its oldest models.
  for (let words = family.length; words >= (family[0] === "claude" ? 2 : 1); words--) {
    const newest = known.find(({ plain }) => familyOf(plain).join() === family.slice(0, words).join());
    if (newest) return newest.id;
  }
  return undefined;
}

function costAt(price: ModelPrice, tokens: Tokens, longCacheWrite = 0): number {
  const context = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const rate = (name: string): number | undefined => {
    const one = price[`${name}_mtok`];
    return typeof one === "object"
      ? (one.tiers.findLast(({ start }) => context > start)?.price ?? one.base)
      : one;
  };
  const input = rate("input") ?? 0;
  const cacheWrite = rate("cache_write") ?? input;
  const long = Math.min(longCacheWrite, tokens.cacheWrite);
  const millionths =
    tokens.input * input +
    tokens.output * (rate("output") ?? 0) +
    tokens.cacheRead * (rate("cache_read") ?? input) +
    (tokens.cacheWrite - long) * cacheWrite +
    long * (rate("cache_write_1h") ?? cacheWrite);
  return millionths / 1e6;
}

export class Prices {
  private table: Table | null = null;
  private readonly cache = new Map<string, Listed | null>();

  constructor(private readonly configured: Config["prices"]) {}

  /** The table takes much memory, so it is loaded only once there is something to price. */
  async load(): Promise<void> {
    this.table ??= await import("@pydantic/genai-prices");
  }

  /** What one response cost, at the prices of its day. Call `load` first. */
  of({ model, tokens, longCacheWrite, costUsd }: Usage, at: number): Pick<ModelUsage, "costUsd" | "basis"> {
    if (costUsd !== undefined) return { costUsd, basis: "reported" };
    const listed = model ? (this.configuredFor(model) ?? this.listedFor(model, at)) : null;
    return listed
      ? { costUsd: costAt(listed.price, tokens, longCacheWrite), basis: listed.basis }
      : { costUsd: 0, basis: "none" };
  }

  /** A price in `config.yaml` also applies to what was counted before it was set. */
  spendOfModel(model: string, used: ModelUsage): Spend {
    const {
      inputTokens: input,
      outputTokens: output,
      cacheReadTokens: cacheRead,
      cacheWriteTokens: cacheWrite,
    } = used;
    const own = used.basis === "reported" ? null : this.configuredFor(model);
    const known = (count: number): number | null =>
      input + output + cacheRead + cacheWrite > 0 ? count : null;
    const stored = used.basis === "none" ? null : used.costUsd;
    const costUsd = own ? costAt(own.price, { input, output, cacheRead, cacheWrite }) : stored;
    return {
      inputTokens: known(input),
      outputTokens: known(output),
      cacheReadTokens: known(cacheRead),
      cacheWriteTokens: known(cacheWrite),
      costUsd,
      costUsdPerHour: null,
      isEstimate: !own && used.basis === "estimate",
    };
  }

  spendOf(usage: UsageByModel, costUsdPerHour: number): Spend | null {
    const spend = sumSpend(Object.entries(usage).map(([model, used]) => this.spendOfModel(model, used)));
    return spend && { ...spend, costUsdPerHour: spend.costUsd === null ? null : costUsdPerHour };
  }

  private configuredFor(model: string): Listed | null {
    const name = [model, plainName(model)].find((one) => Object.hasOwn(this.configured, one));
    const own = name && this.configured[name];
    if (!own) return null;
    const { input, output, cacheRead, cacheWrite } = own;
    return {
      price: {
        input_mtok: input,
        output_mtok: output,
        cache_read_mtok: cacheRead,
        cache_write_mtok: cacheWrite,
      },
      basis: "list",
    };
  }

  private listedFor(model: string, at: number): Listed | null {
    const key = `${Math.floor(at / DAY_MS)} ${model}`;
    if (this.cache.size >= MAX_CACHED) this.cache.clear();
    if (!this.cache.has(key)) this.cache.set(key, this.lookUp(model, new Date(at)));
    return this.cache.get(key) ?? null;
  }

  private lookUp(model: string, timestamp: Date): Listed | null {
    const { table } = this;
    if (!table) throw new Error("The price table has not been loaded.");
    const priceOf = (name: string | undefined): ModelPrice | undefined => {
      const price = name ? table.calcPrice({}, name, { timestamp })?.model_price : undefined;
      return price?.input_mtok ? price : undefined;
    };
    const exact = priceOf(model) ?? priceOf(plainName(model));
    if (exact) return { price: exact, basis: "list" };
    const similar = priceOf(newestOfFamily(table, plainName(model)));
    return similar ? { price: similar, basis: "estimate" } : null;
  }
}
