import { Bell } from "lucide-react";
import type { ReactNode } from "react";
import { useNotificationState } from "../data/notifications";
import { Button } from "../ui/button";

/** A browser asks for permission only after a click. */
export function NotifyButton({ className }: { className?: string }): ReactNode {
  const { state, ask } = useNotificationState();
  if (state !== "default") return null;
  return (
    <Button className={className} onClick={ask}>
      <Bell /> Notify me
    </Button>
  );
}
