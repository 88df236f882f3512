import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FleetScreen } from "@/components/fleet/fleet-screen";

export const metadata: Metadata = { title: "Fleet" };

export default function FleetPage(): ReactNode {
  return <FleetScreen />;
}
