"use client";

import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { Adoption } from "./adoption";
import { Backends } from "./backends";
import { Notifications } from "./notifications";
import { Password } from "./password";
import { People } from "./people";
import { Policies } from "./policies";
import { Purge } from "./purge";
import { Schedules } from "./schedules";
import { SETTINGS_SECTIONS, type SettingsSection } from "./sections";
import { Snapshots } from "./snapshots";
import { Standing } from "./standing";
import { Templates } from "./templates";
import { Tokens } from "./tokens";
import { Workspaces } from "./workspaces";

const CONTENT: Record<SettingsSection, () => ReactNode> = {
  people: People,
  tokens: Tokens,
  password: Password,
  "finding-agents": Adoption,
  templates: Templates,
  workspaces: Workspaces,
  "standing-approvals": Standing,
  schedules: Schedules,
  policies: Policies,
  notifications: Notifications,
  backends: Backends,
  "saved-screens": Purge,
  snapshots: Snapshots,
};

function keepInView(link: HTMLElement | null): void {
  link?.scrollIntoView({ block: "nearest", inline: "center" });
}

export function SettingsScreen({ section }: { section: SettingsSection }): ReactNode {
  const Content = CONTENT[section];
  return (
    <div className="mx-auto grid max-w-5xl grid-cols-1 items-start gap-x-8 gap-y-4 md:grid-cols-[11.5rem_minmax(0,1fr)] md:pt-3">
      <h1 className="sr-only">Settings</h1>
      <nav
        aria-label="Settings"
        className="flex gap-0.5 max-md:overflow-x-auto md:sticky md:top-18 md:flex-col"
      >
        {Object.entries(SETTINGS_SECTIONS).map(([key, name]) => (
          <Link
            key={key}
            ref={key === section ? keepInView : undefined}
            prefetch={false}
            href={`/settings/${key}`}
            aria-current={key === section ? "page" : undefined}
            className={clsx(
              "whitespace-nowrap rounded-md px-2.5 py-1.5 -outline-offset-2",
              key === section ? "bg-ink/7 font-medium" : "text-muted hover:text-ink",
            )}
          >
            {name}
          </Link>
        ))}
      </nav>
      <div className="space-y-8">
        <Content />
      </div>
    </div>
  );
}
