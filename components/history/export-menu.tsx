import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { InputOf } from "@/lib/api/calls";
import type { LogFilter } from "../data/queries";
import { apiUrl, read } from "../data/read";
import { Button } from "../ui/button";
import { Menu, MenuItem, MenuLabel } from "../ui/menu";

type Format = InputOf<"GET /log/export">["format"];

/** The browser streams the file and cannot show why it was refused, so the filter is tried first. */
async function download({ filter, format }: { filter: LogFilter; format: Format }): Promise<void> {
  await read("GET /log", { ...filter, limit: 1 });
  const link = document.createElement("a");
  link.href = apiUrl("GET /log/export", { ...filter, format, withTasks: true });
  link.download = "";
  link.click();
}

/** An error is dropped once the filter that caused it has changed. */
export function useExport(filter: LogFilter): { start(format: Format): void; error: Error | null } {
  const { mutate, error, variables } = useMutation({ mutationFn: download });
  return {
    start: (format) => mutate({ filter, format }),
    error: JSON.stringify(variables?.filter) === JSON.stringify(filter) ? error : null,
  };
}

export function ExportMenu({ onChoose }: { onChoose(format: Format): void }): ReactNode {
  return (
    <Menu
      trigger={
        <Button className="mb-1.5 ml-auto">
          <Download /> Export
        </Button>
      }
    >
      <MenuLabel>Everything that matches</MenuLabel>
      <MenuItem onSelect={() => onChoose("csv")}>CSV</MenuItem>
      <MenuItem onSelect={() => onChoose("jsonl")}>JSON Lines</MenuItem>
      <MenuItem onSelect={() => onChoose("text")}>Plain text</MenuItem>
    </Menu>
  );
}
