import fs from "node:fs";
import path from "node:path";
import { root, run, stage } from "./run.js";

const PACKAGES = {
  claude: ["@anthropic-ai/claude-code", "2.1.358"],
  codex: ["@openai/codex", "0.177.3"],
  gemini: ["@google/gemini-cli", "0.72.0"],
  opencode: ["opencode-ai", "1.19.5"],
};

const FOLDER = path.join(root, "node_modules", ".cache", "agent-clis");

/** @param {keyof typeof PACKAGES} cli */
function isInstalled(cli) {
  const [name = "", version] = PACKAGES[cli];
  const manifest = path.join(FOLDER, "node_modules", name, "package.json");
  return fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, "utf8")).version === version;
}

/**
 * Installs the real agent CLIs at the versions that are tested, and returns the folder of their programs.
 * @param {(keyof typeof PACKAGES)[]} clis
 */
export function ensureAgentClis(clis) {
  if (!clis.every(isInstalled)) {
    const wanted = clis.map((cli) => PACKAGES[cli].join("@"));
    stage(`Installing ${wanted.join(", ")}`);
    fs.mkdirSync(FOLDER, { recursive: true });
    run("npm", ["install", "--prefix", FOLDER, "--prefer-offline", "--no-audit", "--no-fund", ...wanted], {
      quiet: true,
    });
  }
  return path.join(FOLDER, "node_modules", ".bin");
}
