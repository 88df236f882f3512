import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { z } from "zod";
import { Sandbox } from "@/e2e/support/sandbox";
import { parsePane } from "@/lib/backends/drivers/tmux/panes";
import { checkWork } from "@/lib/backends/git/work";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { headlineOf, readScreen } from "@/lib/backends/harnesses/screen";
import { parseRow } from "@/lib/backends/processes/ps";
import { readYamlFile } from "@/lib/config/yaml-file";
import { safeDestination } from "@/lib/model/sign-in-problems";
import { splitWords } from "@/lib/use-cases/agents/command-line";
import { asLine } from "@/lib/use-cases/log/text-format";
import { duration } from "./duration";
import { formatExactDuration } from "./format";
import { shellJoin } from "./shell";
import { oneLine, settleOutput, withoutColour } from "./terminal-text";
import { parseTime } from "./time";

fc.configureGlobal({ seed: 1, numRuns: 500 });

const madeOf = (...pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "grapheme", maxLength: 2 })), {
      maxLength: 12,
    })
    .map((parts) => parts.join(""));
const shellText = madeOf(" ", "'", '"', "\\", "$", "=", "a", "b", "*", "~", "\t", "\u00a0", "é");
const terminalText = madeOf(
  "\x1b",
  "[",
  "]",
  "31",
  "m",
  "2J",
  "\x07",
  "\r",
  "\n",
  "\x9b",
  "\x00",
  "❯ ",
  "────────",
  "\u2028",
);
const holds = (...parts) => fc.assert(fc.property(...parts));
const wordsByShell = (line: string) =>
  execFileSync("sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8", cwd: "/" })
    .split("\0")
    .slice(0, -1);

test("a real shell reads quoted words back unchanged", () => {
  fc.assert(
    fc.property(
      fc.array(shellText, { minLength: 1, maxLength: 20 }),
      (words) => void expect(wordsByShell(shellJoin(words))).toEqual(words),
    ),
    { numRuns: 40 },
  );
});

test("a line that is split without a shell has the words that a shell would give it", () => {
  const plain = shellText
    .map((line) => line.trim())
    .filter((line) => line !== "" && splitWords(line) !== null);
  fc.assert(
    fc.property(plain, (line) => void expect(splitWords(line)).toEqual(wordsByShell(line))),
    { numRuns: 150 },
  );
});

test("settled output has no sequence but colours, and plain text none at all", () => {
  holds(terminalText, (raw) => {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are the subject
    expect(settleOutput(raw).replace(/\x1b\[[\d;]*m/g, "")).not.toMatch(/[^\P{Cc}\n\t]/u);
    expect(withoutColour(settleOutput(raw)) + oneLine(raw)).not.toContain("\x1b");
  });
});

test.each(["claude", "codex", "gemini", "opencode", "aider", "generic"])(
  "%s's harness reads any screen",
  (name) => {
    const harness = new Harnesses().named(name);
    holds(
      fc.array(terminalText).map((lines) => settleOutput(lines.join("\n"))),
      (screen) => {
        expect([
          typeof readScreen(harness, screen).hasMenu,
          headlineOf(harness, screen).includes("\n"),
        ]).toEqual(["boolean", false]);
      },
    );
  },
);

test("a time is read back as the moment that it names, and any text gives a storable one or none", () => {
  holds(
    fc.date({ min: new Date(0), max: new Date("2999-12-31"), noInvalidDate: true }),
    (date) => void expect(parseTime(date.toISOString(), "start")).toEqual(date),
  );
  holds(madeOf("2026", "9999", "-", "12", "31", "00", "T", ":", " ", "d", "w", "z"), (text) => {
    expect(parseTime(text, "end")?.toISOString() ?? "2026-").toMatch(/^[123]\d{3}-/);
  });
});

test("a length of time is read back as it was written", () => {
  holds(
    fc.nat(999_999),
    fc.constantFrom(1, 1000, 60_000),
    (count, unit) => void expect(duration.parse(formatExactDuration(count * unit))).toBe(count * unit),
  );
});

test("a row of ps gives its own numbers whatever the program is called, and one that is cut short is refused", () => {
  holds(fc.integer({ min: 2, max: 4_194_304 }), madeOf(" ", "(", "a", "1", "/"), (pid, name) => {
    const row = `${pid} 1 ${pid} 7 -1 S 1024 0:01.50 Fri Dec 25 10:00:00 2026 x${name}`;
    expect(parseRow(row)).toMatchObject({ pid, parentPid: 1, cpuMs: 1500, memoryBytes: 2 ** 20 });
    expect(() => parseRow(row.slice(0, 12))).toThrow("cannot read");
  });
});

test("an event is one line with three bracketed fields, whatever its texts hold", () => {
  const text = madeOf("\n", "\r", "\u2028", "\u0085", "[", "]", '"', "\\");
  holds(text, text, (name, words) => {
    const line = asLine({
      seq: 1,
      at: "T",
      type: "gate.set",
      agentName: name,
      summary: words,
      reason: words,
      actor: { name },
      channel: "cli",
      data: {},
    });
    expect(line).toMatch(/^\[T\] \[STATUS_CHANGE\] \[[^[\]\p{Cc}\p{Zl}]*\] [^[\]\p{Cc}\p{Zl}]*\n$/u);
  });
});

test("a destination after signing in never leaves the site", () => {
  holds(
    madeOf("/", "\\", "\t", "\n", "evil.example", "@", ":", ".", "%2f"),
    (path) =>
      void expect(new URL(safeDestination(path), "https://own.example").origin).toBe("https://own.example"),
  );
});

function sandbox() {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  return box;
}

test("real git's status is read back as the files that were changed, whatever they are called", async () => {
  const box = sandbox();
  const name = madeOf(" ", "\n", "\t", '"', "\\", "? ", "# branch.head ", "1 .M ", "é").map(
    (text) => `${text.replace(/[/\0]/g, "")}x`,
  );
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(name, { maxLength: 12 }), async (names) => {
      const directory = box.repository();
      const changes = names.map((path, index) => ({ path, change: index % 2 ? "added" : "untracked" }));
      for (const { path, change } of changes) {
        fs.writeFileSync(`${directory}/${path}`, "");
        if (change === "added") box.git(directory, "--literal-pathspecs", "add", "--", path);
      }
      const { branch, files } = await checkWork(directory);
      expect([branch, new Set(files)]).toEqual(["main", new Set(changes)]);
    }),
    { numRuns: 12 },
  );
});

test("a line of tmux's listing gives its own pane whatever the session is called, and any other is refused", () => {
  holds(fc.nat(), madeOf("\t", "%1", " ", ":", "."), (id, session) => {
    const line = [7, `%${id}`, 8, 0, "", "", 5, 1, 0, "@1", "", 1, 0, "0.1", "$0", "", session].join("\t");
    expect(parsePane("socket", line)).toMatchObject({ id: `%${id}`, pid: 8, dead: false, session });
    expect(() => parsePane("socket", line.replaceAll("\t", "_"))).toThrow("cannot read");
  });
});

test("a settings file means the same however it was saved, and any text is read or refused with its line", () => {
  const file = `${sandbox().root}/settings.yaml`;
  const schema = z.record(z.string(), z.string());
  const read = (content) => {
    fs.writeFileSync(file, content);
    return readYamlFile(file, schema);
  };
  const settings = fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), fc.string(), { noNullPrototype: true });
  holds(
    settings,
    fc.constantFrom("\n", "\r\n", "\r"),
    fc.constantFrom("utf8", "utf16le"),
    (values, end, encoding) => {
      expect(read(Buffer.from(`\ufeff# note\n${stringify(values)}`.replaceAll("\n", end), encoding))).toEqual(
        values,
      );
    },
  );
  holds(madeOf("a", ": ", "- ", "\n", "\t", "[", "{", '"', "*", "&", "!", "|"), (text) => {
    try {
      read(text);
    } catch (error) {
      expect(error.message).toMatch(/, line \d+: /);
    }
  });
});
