"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button";

export function CopyCommand({
  command,
  label = "Copy the command",
}: {
  command: string;
  label?: string;
}): ReactNode {
  const [isCopied, setIsCopied] = useState(false);
  const code = useRef<HTMLElement>(null);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(command);
      setIsCopied(true);
      setTimeout(() => setIsCopied(false), 1500);
    } catch {
      // There is no clipboard API on plain HTTP on a non-loopback host, so the text is selected instead.
      if (code.current) window.getSelection()?.selectAllChildren(code.current);
    }
  }

  return (
    <div className="flex items-start gap-2 rounded-md border bg-page py-0.5 pr-0.5 pl-2.5 text-left">
      <code ref={code} className="min-w-0 flex-1 break-all py-1.25 text-ink text-xs max-sm:py-2">
        {command}
      </code>
      <Button variant="ghost" size="small" aria-label={isCopied ? "Copied" : label} onClick={copy}>
        {isCopied ? <Check /> : <Copy />}
      </Button>
    </div>
  );
}
