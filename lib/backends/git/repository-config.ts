// A repository's config is the agent's to write, so git never runs with it. It is read as data, and only what is listed here is kept.

import type { Setting } from "./machine";

/** The last value of each key. */
type RepositoryConfig = Map<string, string>;

/** Lists the file that is named next, and none that it includes. */
export const LIST_CONFIG = ["config", "--no-includes", "--null", "--list", "--file"];

/** They say how files are stored, and name no program or path. */
const PLAIN_KEYS =
  /^core\.(autocrlf|eol|checkroundtripencoding|filemode|symlinks|ignorecase|precomposeunicode|sharedrepository|logallrefupdates)$/;
const PATH_KEYS = /^(core\.excludesfile|core\.attributesfile|lfs\.storage)$/;

const FORMATS: Record<string, RegExp> = {
  objectformat: /^sha(1|256)$/,
  compatobjectformat: /^sha(1|256)$/,
  refstorage: /^(files|reftable)$/,
};
/** Extensions that make no difference to the commands that Curfew runs. */
const IGNORED_EXTENSIONS =
  /^(noop|noop-v1|preciousobjects|partialclone|worktreeconfig|relativeworktrees|submodulepathconfig)$/;

/** For a repository with its own LFS filter. Curfew's command replaces whatever the repository configured. */
const LFS_FILTER: Setting = ["filter.lfs.process", "git-lfs filter-process"];

export function parseConfig(listing: string): RepositoryConfig {
  const entries = listing.split("\0").filter(Boolean);
  return new Map(
    entries.map((entry): Setting => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    }),
  );
}

export function isOn(config: RepositoryConfig, key: string): boolean {
  return /^(true|yes|on|1)$/i.test(config.get(key) ?? "");
}

/** The config file that replaces the repository's. Git reads a repository's format only from such a file. */
export function formatFileOf(config: RepositoryConfig): string {
  const version = Number(config.get("core.repositoryformatversion") ?? 0);
  const unknown = (what: string): Error => new Error(`its format (${what}) is one that Curfew does not know`);
  if (version !== 0 && version !== 1) throw unknown("core.repositoryFormatVersion");
  let file = "[core]\nrepositoryformatversion = 1\n[extensions]\n";
  for (const [key, value] of config) {
    const name = key.match(/^extensions\.(.*)$/s)?.[1];
    if (name === undefined || IGNORED_EXTENSIONS.test(name)) continue;
    if (Object.hasOwn(FORMATS, name) && FORMATS[name]?.test(value)) file += `${name} = ${value}\n`;
    else if (version === 1) throw unknown(key.slice(0, 80));
  }
  return file;
}

export function settingsOf(config: RepositoryConfig, isConfined: boolean): Setting[] {
  const kept = [...config].filter(([key]) => PLAIN_KEYS.test(key) || (!isConfined && PATH_KEYS.test(key)));
  return config.has("filter.lfs.process") || config.has("filter.lfs.clean") ? [...kept, LFS_FILTER] : kept;
}

export function hasRemote(config: RepositoryConfig): boolean {
  return [...config.keys()].some((key) => /^remote\..+\./s.test(key));
}

/** The keys that say where a partial clone gets what it lacks. None for a whole clone. */
export function fetchKeysOf(config: RepositoryConfig): string[] {
  const keys = [...config.keys()].filter((key) =>
    /^(extensions\.partialclone|remote\.[\w./-]+\.(url|promisor|partialclonefilter)|http\.([!-~]+\.)?extraheader)$/.test(
      key,
    ),
  );
  return keys.some((key) => /\.(promisor|partialclone)$/.test(key)) ? keys : [];
}
