import { readIfPresent } from "@/lib/util/files";
import type { Home } from "./home";

interface ClientFile {
  url: string;
  token: string;
}

/** Null if it is missing or damaged; `curfew serve` writes a new one either way. */
export function readClientFile(home: Home): ClientFile | null {
  const text = readIfPresent(home.client);
  try {
    const { url, token } = JSON.parse(text ?? "");
    return typeof url === "string" && typeof token === "string" ? { url, token } : null;
  } catch {
    return null;
  }
}
