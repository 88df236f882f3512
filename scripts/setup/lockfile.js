/**
 * @typedef {object} LockedPackage
 * @property {string} version
 * @property {boolean} [optional]
 * @property {Record<string, string>} [dependencies]
 * @property {Record<string, string>} [devDependencies]
 * @property {Record<string, string>} [optionalDependencies]
 * @property {Record<string, string>} [peerDependencies]
 * @property {Record<string, { optional?: boolean }>} [peerDependenciesMeta]
 */

/** @typedef {Record<string, LockedPackage>} LockedPackages by folder, as in package-lock.json */

/**
 * The folder in which Node would find `name` from the package in `from`.
 * @param {LockedPackages} packages
 * @param {string} from
 * @param {string} name
 * @returns {string | undefined}
 */
function resolve(packages, from, name) {
  const folder = `${from && `${from}/`}node_modules/${name}`;
  if (folder in packages) return folder;
  const parent = from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/")));
  return from ? resolve(packages, parent, name) : undefined;
}

/** @param {LockedPackage} locked */
function namesNeededBy(locked) {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies, peerDependenciesMeta } =
    locked;
  const peers = Object.keys(peerDependencies ?? {}).filter((name) => !peerDependenciesMeta?.[name]?.optional);
  return [...Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }), ...peers];
}

/**
 * The locked packages without these development dependencies, and without what only they need.
 * @param {LockedPackages} packages
 * @param {string[]} unwanted
 * @returns {LockedPackages}
 */
export function withoutDevDependencies(packages, unwanted) {
  const project = /** @type {LockedPackage} */ (packages[""]);
  const wanted = Object.entries(project.devDependencies ?? {}).filter(([name]) => !unwanted.includes(name));
  const kept = new Map([["", { ...project, devDependencies: Object.fromEntries(wanted) }]]);
  // A loop over a Map also visits what is added to it.
  for (const [from, locked] of kept) {
    for (const name of namesNeededBy(locked)) {
      const folder = resolve(packages, from, name);
      if (folder) kept.set(folder, /** @type {never} */ (packages[folder]));
    }
  }
  return Object.fromEntries(kept);
}
