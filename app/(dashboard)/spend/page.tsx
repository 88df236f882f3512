import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SpendScreen } from "@/components/spend/spend-screen";

export const metadata: Metadata = { title: "Spend" };

export default function SpendPage(): ReactNode {
  return <SpendScreen />;
}
