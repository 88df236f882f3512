const COPY_ENDING = /(~|\.(bak|backup|old|orig|save|swp))+$/i;
const HARMLESS = /[._-](example|sample|template|tmpl|dist|pub)$/i;

const SECRET_NAMES = [
  /^\.+env(rc)?($|[^a-z])|\.env$|(^|\.)env\.(local|dev(elopment)?|prod(uction)?|staging|test)$|^\.dev\.vars/i,
  /^id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?$/i,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)$/i,
  /^\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)$/i,
  /^(\.?credentials|\.?secrets?|kubeconfig)(\.(json|ya?ml|toml))?$/i,
  /^(service[_-]?account|client_secret).*\.json$/i,
];
const SECRET_PATHS = /(^|\/)(\.kube\/config|\.docker\/config\.json)$/;

/** Matches a key's header and the start of its body, so that code that only mentions the header is not flagged. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\[rn]|[\s+"',-]){1,200}(?:[A-Za-z0-9/][A-Za-z0-9+/]{19}|Proc-Type:|Version:|Comment:)|^.PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{20}/m;

export function hasSecretName(file: string): boolean {
  const name = file.slice(file.lastIndexOf("/") + 1).replace(COPY_ENDING, "");
  return SECRET_PATHS.test(file) || (!HARMLESS.test(name) && SECRET_NAMES.some((kind) => kind.test(name)));
}

export function holdsPrivateKey(patch: string): boolean {
  return PRIVATE_KEY.test(patch);
}
