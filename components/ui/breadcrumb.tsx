import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";

export function Breadcrumb({
  parent,
  href,
  children,
}: {
  parent: string;
  href: string;
  children: string;
}): ReactNode {
  return (
    <p className="flex items-center gap-1 text-faint text-xs">
      <Link href={href} className="hover:text-ink">
        {parent}
      </Link>
      <ChevronRight className="size-3" />
      <bdi className="truncate">{children}</bdi>
    </p>
  );
}
