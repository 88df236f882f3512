import clsx from "clsx";
import { CircleUser, Keyboard, LogOut, Monitor, Moon, Search, Sun } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useMe } from "../data/me";
import type { Connection } from "../data/use-live";
import { Button } from "../ui/button";
import { Key } from "../ui/fields";
import { Menu, MenuItem, MenuLabel, MenuSeparator } from "../ui/menu";
import { ConnectionLight } from "./connection";
import { useDialogs } from "./dialogs";
import { FleetButtons, FleetPausedBanner } from "./fleet-controls";
import { Logo } from "./logo";
import { CurfewBanner, NextCurfewLink } from "./next-curfew";
import { useSignOut } from "./sign-out";
import { chooseTheme } from "./theme";

const SECTIONS = [
  { name: "Fleet", href: "/", covers: /^\/($|agents)/ },
  { name: "Approvals", href: "/approvals", covers: /^\/approvals/ },
  { name: "Spend", href: "/spend", covers: /^\/spend/ },
  { name: "History", href: "/history", covers: /^\/(history|operations|batches)/ },
  { name: "Settings", href: "/settings", covers: /^\/settings/ },
];

function AccountMenu(): ReactNode {
  const { actor, role } = useMe();
  const { open } = useDialogs();
  const { signOut, failure } = useSignOut();
  return (
    <>
      <Menu
        trigger={
          <Button variant="ghost" aria-label="Account and appearance" className="px-2!">
            <CircleUser />
          </Button>
        }
      >
        <MenuLabel>
          Signed in as {actor.name}, {role}
        </MenuLabel>
        <MenuItem onSelect={() => chooseTheme("light")}>
          <Sun /> Light
        </MenuItem>
        <MenuItem onSelect={() => chooseTheme("dark")}>
          <Moon /> Dark
        </MenuItem>
        <MenuItem onSelect={() => chooseTheme("system")}>
          <Monitor /> Follow the system
        </MenuItem>
        <MenuSeparator />
        <MenuItem onSelect={() => open({ kind: "help" })}>
          <Keyboard /> Keys
        </MenuItem>
        <MenuItem onSelect={signOut}>
          <LogOut /> Sign out
        </MenuItem>
      </Menu>
      {failure}
    </>
  );
}

export function Header({ connection }: { connection: Connection }): ReactNode {
  const pathname = usePathname();
  const { awaitingReview } = useMe();
  const { open } = useDialogs();
  return (
    <header className="sticky top-0 z-20 border-b bg-surface">
      <div className="mx-auto flex max-w-400 flex-wrap items-center gap-x-1 px-3 max-sm:py-1.5 sm:h-12 sm:gap-x-2 sm:px-5">
        <Link
          href="/"
          aria-label="Curfew"
          className="mr-auto flex items-center gap-2 font-semibold text-[15px] tracking-tight sm:mr-4"
        >
          <Logo />
          Curfew
        </Link>
        <nav
          aria-label="Sections"
          className="mr-auto flex md:gap-1 max-sm:order-last max-sm:mt-1 max-sm:w-full max-sm:justify-between"
        >
          {SECTIONS.map(({ name, href, covers }) => (
            <Link
              key={href}
              href={href}
              aria-current={covers.test(pathname) ? "page" : undefined}
              className={clsx(
                "whitespace-nowrap rounded-md px-1.5 py-1.5 font-medium md:px-2.5",
                covers.test(pathname) ? "bg-ink/7" : "text-muted hover:text-ink",
              )}
            >
              {name}
              {href === "/approvals" && awaitingReview > 0 && (
                <span className="ml-1.5 rounded-full bg-accent-solid px-1.5 py-px text-[11px] text-white tabular-nums">
                  {awaitingReview}
                  <span className="sr-only"> waiting for you</span>
                </span>
              )}
            </Link>
          ))}
        </nav>
        <NextCurfewLink />
        <Button variant="ghost" className="px-2!" onClick={() => open({ kind: "palette" })}>
          <Search />
          <span className="sr-only">Go to an agent, or act on one</span>
          <span className="max-sm:hidden">
            <Key>⌘K</Key>
          </span>
        </Button>
        <ConnectionLight connection={connection} />
        <FleetButtons />
        <AccountMenu />
      </div>
      <FleetPausedBanner />
      <CurfewBanner />
    </header>
  );
}
