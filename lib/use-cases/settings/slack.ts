import type { Notice } from "@/lib/model/notice";

/** Slack refuses a block's text above 3,000 characters. */
const MAX_TEXT = 1400;

function clipped(text: string): string {
  const characters = [...text];
  return characters.length > MAX_TEXT ? `${characters.slice(0, MAX_TEXT).join("")}…` : text;
}

/** These three begin Slack's mentions and links. */
function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function plainSection(text: string): object {
  // An escape takes up to five characters, so the cut is made again after escaping, and never inside one.
  return {
    type: "section",
    text: { type: "plain_text", text: clipped(escaped(text)).replace(/&\w*…$/, "…"), emoji: false },
  };
}

/** Only Curfew's own link is markup. Names and reasons are plain text, so they mention nobody and link nowhere. */
export function asSlackMessage({ title, text, reason, demo }: Notice, url: string): object {
  const heading = demo ? `${title} (demo)` : title;
  return {
    text: escaped(clipped(heading)),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      plainSection(`${heading}\n${text}`),
      ...(reason ? [plainSection(`Reason: ${reason}`)] : []),
      { type: "context", elements: [{ type: "mrkdwn", text: `<${url}|Open in Curfew>`, verbatim: true }] },
    ],
  };
}
