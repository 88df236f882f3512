import { Compass } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";

export default function NotFound(): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center">
      <h1 className="sr-only">Not found</h1>
      <EmptyState icon={Compass} title="There is no page at this address">
        <Link href="/" className={buttonClass()}>
          Go to the fleet
        </Link>
      </EmptyState>
    </main>
  );
}
