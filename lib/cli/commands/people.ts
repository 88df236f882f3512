import { type Command, Option } from "commander";
import { ROLES, type Role } from "@/db/types";
import { INVITATION_LIFETIME_DAYS } from "@/lib/model/link-lifetime";
import type { Invitation } from "@/lib/model/shapes/people";
import { Client } from "../client";
import { type CommonFlags, UsageError, withExamples } from "../flags";
import { addChange, addGroup } from "../groups";
import { answer, bold, print, printTable } from "../output";

interface PeopleFlags extends CommonFlags {
  email?: string;
  role?: Role;
}

const roleOption = (): Option => new Option("--role <role>").choices(ROLES);

function printInvitation({ url }: Invitation): void {
  print(
    `Send them this link to set a password. It works once, for ${INVITATION_LIFETIME_DAYS} days:\n\n  ${bold(url)}\n`,
  );
}

async function listUsers(flags: CommonFlags): Promise<void> {
  await answer(flags, await new Client().call("GET /users"), ({ users }) =>
    printTable(
      users.map(({ name, role, email, signsInWith, id }) => [
        name,
        role,
        email ?? "",
        signsInWith.join(", "),
        id,
      ]),
      ["NAME", "ROLE", "EMAIL", "SIGNS IN WITH", "ID"],
    ),
  );
}

async function addUser(
  name: string,
  { role, email, reason, ...flags }: PeopleFlags & { role: Role },
): Promise<void> {
  const added = await new Client().call("POST /users", {
    name,
    role,
    email,
    reason,
  });
  await answer(flags, added, ({ user, invitation }) => {
    print(`Added ${bold(user.name)} as ${user.role}.`);
    printInvitation(invitation);
  });
}

async function changeUser(name: string, { role, email, reason, ...flags }: PeopleFlags): Promise<void> {
  if (!role && email === undefined)
    throw new UsageError("Nothing to change was given.", "Add --role or --email.");
  await answer(
    flags,
    await new Client().call("PATCH /users/:id", {
      id: name,
      role,
      email: email === "" ? null : email,
      reason,
    }),
    ({ user }) => print(`${user.name} is ${user.role}${user.email ? `, at ${user.email}` : ""}.`),
  );
}

async function invite(name: string, flags: CommonFlags): Promise<void> {
  await answer(
    flags,
    await new Client().call("POST /users/:id/invitation", { id: name, reason: flags.reason }),
    ({ invitation }) => printInvitation(invitation),
  );
}

async function removeUser(name: string, flags: CommonFlags): Promise<void> {
  const removed = await new Client().call("DELETE /users/:id", { id: name, reason: flags.reason });
  await answer(flags, removed, ({ user }) =>
    print(`Removed ${user.name}. Their sessions and tokens no longer work.`),
  );
}

export function addPeopleCommands(program: Command): void {
  const users = addGroup(program, "users", "list, add, change and remove people", listUsers);
  withExamples(
    users,
    "curfew users add dana --role approver --email dana@example.com",
    "curfew users set dana --role admin",
  );
  addChange(users, "add <name>", "add a person, and print their invitation")
    .addOption(roleOption().makeOptionMandatory())
    .option("--email <address>", "for single sign-on")
    .action(addUser);
  addChange(users, "set <name>", "change a role or address")
    .addOption(roleOption())
    .option("--email <address>", 'for single sign-on; "" removes it')
    .action(changeUser);
  addChange(users, "invite <name>", "print a new invitation, which also replaces a lost password").action(
    invite,
  );
  addChange(users, "remove <name>", "remove a person, with their sessions and tokens").action(removeUser);
}
