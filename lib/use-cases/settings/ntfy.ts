import type { Notice } from "@/lib/model/notice";

/** ntfy takes a body of 4,096 bytes or more for a file, and a phone's push service allows about that much in all. */
const MAX_PART_BYTES = 1400;

/** The last part of the path is the topic. */
export function isTopicAddress(url: string): boolean {
  return /\/[\w-]{1,64}$/.test(new URL(url).pathname);
}

function clipped(text: string): string {
  // It stops before a character that does not fit.
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_PART_BYTES));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}

/** RFC 2047, which ntfy reads. Even ASCII is encoded, so that a name which looks encoded stays as it is. */
function asHeader(text: string): string {
  return `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=`;
}

export function asNtfyMessage(
  { title, text, reason, demo }: Notice,
  url: string,
): { body: string; headers: Record<string, string> } {
  return {
    body: reason ? `${clipped(text)}\nReason: ${clipped(reason)}` : clipped(text),
    headers: {
      "content-type": "text/plain; charset=utf-8",
      "x-title": asHeader(demo ? `${title} (demo)` : title),
      "x-click": new URL(url).href,
    },
  };
}
