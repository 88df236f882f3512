import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { ROOT } from "../support/sandbox";

const KEY = "dummy-key-0000000000000000000000";

/** What gets each CLI past its first-run prompts and to the mock model. Each asks before it runs a command. */
const SET_UP = {
  claude: (write, url, project) => {
    write(".claude/settings.json", { permissions: { defaultMode: "default" } });
    write(".claude.json", {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
      projects: { [project]: { hasTrustDialogAccepted: true } },
    });
    return {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: url,
      DISABLE_AUTOUPDATER: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
  },
  // Its daemon is left on, as it is by default: turning that off is Curfew's job.
  codex: (write, url, project) => {
    const lines = [
      'model = "mock-ask"',
      'model_provider = "mock"',
      "check_for_update_on_startup = false",
      "analytics = { enabled = false }",
      `model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_API_KEY", wire_api = "responses" }`,
      `projects."${project}" = { trust_level = "trusted" }`,
    ];
    write(".codex/config.toml", lines.join("\n"));
    return { MOCK_API_KEY: KEY };
  },
  gemini: (write, url, project) => {
    write(".gemini/settings.json", {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      model: { name: "gemini-2.5-flash", disableLoopDetection: true },
    });
    write(".gemini/trustedFolders.json", { [project]: "TRUST_FOLDER" });
    return { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, METADATA_SERVER_DETECTION: "none" };
  },
  opencode: (write, url) => {
    const mock = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${url}/v1`, apiKey: KEY },
      models: { "mock-model": {} },
    };
    write(".config/opencode/opencode.json", {
      autoupdate: false,
      share: "disabled",
      permission: { bash: "ask" },
      model: "mock/mock-model",
      enabled_providers: ["mock"],
      provider: { mock },
    });
    const disabled = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
    return Object.fromEntries(disabled.map((name) => [`OPENCODE_DISABLE_${name}`, "1"]));
  },
};

/** Gives a CLI a home of its own, and returns the environment to start it with. */
export function setUpCli(name: string, home: string, url: string, project: string) {
  if (Object.keys(os.networkInterfaces()).join() !== "lo")
    throw new Error("Run this through `npm run test:backends`.");
  const write = (file, content) => {
    fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
    fs.writeFileSync(path.join(home, file), typeof content === "string" ? content : JSON.stringify(content));
  };
  return { HOME: home, TMPDIR: home, SHELL: "/bin/bash", ...SET_UP[name](write, url, project) };
}

/** Returns the address of a mock model that ends with the sandbox. */
export async function startModel(curfew: Curfew, wantedPort = "0", onRequest = (_) => {}, phrases = {}) {
  const model = spawn(process.execPath, [`${ROOT}/e2e/backends/mock-model.js`, wantedPort], {
    cwd: curfew.root,
    env: { MOCK_PHRASES: JSON.stringify(phrases) },
    timeout: 1_200_000,
  });
  const { port } = JSON.parse((await once(model.stdout, "data"))[0]);
  createInterface(model.stdout).on("line", (line) => onRequest(JSON.parse(line)));
  return `http://127.0.0.1:${port}`;
}

/** Has the model say a word, and waits for the reply that lists all the words of its conversation. */
export async function say(curfew: Curfew, agent: { id: string }, ...words: string[]) {
  await curfew.api("/messages", { target: agent.id, text: `SAY:${words.at(-1)}` });
  await until(async () => (await curfew.screen(agent)).includes(`seen=${words.join()}`), 60_000);
  await curfew.untilActivity(agent, "idle");
}

/** The work trees that were added to a repository, as git knows them. */
export function addedTrees(curfew: Curfew, repository: string) {
  const list = curfew.git(repository, "worktree", "list", "--porcelain");
  return [...list.matchAll(/^worktree (.*)/gm)].slice(1).map(([, tree]) => tree);
}
