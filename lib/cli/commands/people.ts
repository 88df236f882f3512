import { type Command, Option } from "commander";
import { ROLES, type Role } from "@/db/types";
import { INVITATION_LIFETIME_DAYS } from "@/lib/model/link-lifetime";
import type { Invitation } from "@/lib/model/shapes/people";
import { describeMissingVariables } from "@/lib/model/template-wording";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, UsageError, withCommonFlags, withExamples } from "../flags";
import { answer, bold, formatExpiry, formatTime, print, printTable } from "../output";

interface PeopleFlags extends CommonFlags, Partial<Record<"email" | "user" | "label" | "expires", string>> {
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

async function listTokens(flags: CommonFlags): Promise<void> {
  const when = (time: string | null): string => (time ? formatTime(time) : "never");
  await answer(flags, await new Client().call("GET /tokens"), ({ tokens }) =>
    printTable(
      tokens.map(({ id, userName, label, expiresAt, lastUsedAt }) => [
        id,
        userName,
        label ?? "",
        formatExpiry(expiresAt),
        when(lastUsedAt),
      ]),
      ["ID", "USER", "LABEL", "EXPIRES", "LAST USED"],
    ),
  );
}

async function createToken({ user, label, expires, reason, ...flags }: PeopleFlags): Promise<void> {
  const created = await new Client().call("POST /tokens", {
    user,
    label,
    expiresIn: expires,
    reason,
  });
  await answer(flags, created, ({ token, id, userName, expiresAt }) => {
    // Only the token goes to standard output, so that a script can capture it.
    process.stderr.write(
      `${id} acts as ${userName}${expiresAt ? ` until ${formatTime(expiresAt)}` : ""}. It is shown only this once:\n`,
    );
    print(token);
  });
}

async function revokeToken(id: string, flags: CommonFlags): Promise<void> {
  const result = await new Client().call("DELETE /tokens/:id", { id, reason: flags.reason });
  await answer(flags, result, ({ revoked }) => print(`Revoked ${revoked.userName}'s token ${id}.`));
}

async function listTemplates(flags: CommonFlags): Promise<void> {
  await answer(flags, await new Client().call("GET /templates"), async ({ templates }) => {
    if (templates.length === 0) return print("No templates. An admin adds them in Settings.");
    await printTable(
      templates.map(({ name, command, directory, description, variables, openToAgents }) => [
        name,
        command,
        directory ?? "anywhere",
        variables.length === 0 || openToAgents ? "people, agents" : "people",
        description ?? "",
      ]),
      ["NAME", "COMMAND", "DIRECTORY", "FOR", "DESCRIPTION"],
    );
    for (const { name, missingVariables } of templates)
      if (missingVariables.length > 0) print(`${name}: ${describeMissingVariables(missingVariables)}`);
  });
}

export function addPeopleCommands(program: Command): void {
  const group = (name: string, description: string, list: (flags: CommonFlags) => Promise<void>): Command => {
    const parent = withCommonFlags(program.command(name))
      .description(description)
      .enablePositionalOptions()
      .action(list);
    withCommonFlags(parent.command("list")).alias("ls").description(`list ${name}`).action(list);
    return parent;
  };
  const change = (parent: Command, usage: string, description: string): Command =>
    refuseDryRun(withCommonFlags(parent.command(usage), "reason").description(description));

  const users = group("users", "list, add, change and remove people", listUsers);
  withExamples(
    users,
    "curfew users add dana --role approver --email dana@example.com",
    "curfew users set dana --role admin",
  );
  change(users, "add <name>", "add a person, and print their invitation")
    .addOption(roleOption().makeOptionMandatory())
    .option("--email <address>", "for single sign-on")
    .action(addUser);
  change(users, "set <name>", "change a role or address")
    .addOption(roleOption())
    .option("--email <address>", 'for single sign-on; "" removes it')
    .action(changeUser);
  change(users, "invite <name>", "print a new invitation, which also replaces a lost password").action(
    invite,
  );
  change(users, "remove <name>", "remove a person, with their sessions and tokens").action(removeUser);

  const tokens = group("tokens", "list, create and revoke API tokens", listTokens);
  withExamples(tokens, "curfew tokens create --user dana --label nightly --expires 30d");
  change(tokens, "create", "print a new token")
    .option("--user <name>", "whose it is (default: yours)")
    .option("--label <text>", "what it is for")
    .option("--expires <length>", "such as 12h or 30d (default: never)")
    .action(createToken);
  change(tokens, "revoke <id>", "end a token at once").action(revokeToken);

  withCommonFlags(program.command("templates"))
    .description("list the templates that agents can be spawned from")
    .action(listTemplates);
}
