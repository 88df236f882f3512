import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { SETTINGS_SECTIONS, type SettingsSection } from "@/components/settings/sections";
import { SettingsScreen } from "@/components/settings/settings-screen";

export const metadata: Metadata = { title: "Settings" };

export default async function SettingsPage({
  params,
}: {
  params: Promise<{ section?: string[] }>;
}): Promise<ReactNode> {
  const section = (await params).section?.join("/") ?? "people";
  if (!Object.hasOwn(SETTINGS_SECTIONS, section)) notFound();
  return <SettingsScreen section={section as SettingsSection} />;
}
