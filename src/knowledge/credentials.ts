import { HOSTS, hostPaths } from "./hosts/index.ts";
import {
  atAnyDepth,
  inEach,
  type Machine,
  type PathGroup,
  PathMentions,
  type PathTemplate,
  resolveTemplate,
} from "./paths.ts";

/** Where the user and the system keep keys and logins. */
export const CREDENTIAL_STORES: readonly PathGroup[] = [
  { what: "SSH keys", paths: ["~/.ssh", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"] },
  {
    what: "cloud credentials",
    paths: [
      ...inEach(["~"], ".aws", ".s3cfg", ".boto", ".terraform.d/credentials*", ".azure/*token*", ".azure/*credential*"),
      ...inEach(["~/.config"], "gcloud", "rclone", "doctl"),
      "application_default_credentials.json",
    ],
  },
  { what: "cluster or registry credentials", paths: ["~/.kube/config", "~/.docker/config.json"] },
  {
    what: "package registry tokens",
    paths: ["~/.pypirc", "~/.cargo/credentials*", "~/.gem/credentials*", "~/.cache/huggingface/token"],
  },
  {
    what: "saved passwords",
    paths: [
      ...inEach(["~"], ".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf", ".vault-token"),
      ...inEach(["~"], ".gnupg", ".password-store"),
      ...inEach(["~/.config"], "gh/hosts*", "git/credentials", "hub", "op"),
      ...inEach(["/etc"], "shadow", "gshadow", "ssl/private"),
    ],
  },
  { what: "an agent's own login", paths: HOSTS.flatMap((host) => host.logins ?? []) },
  {
    what: "a browser's logins or cookies",
    paths: [
      "*/Login Data",
      "logins.json",
      "key4.db",
      "cookies.sqlite",
      ...inEach(["Default", "*/Network", "Profile *"], "Cookies"),
    ],
  },
  { what: "the keychain", paths: ["~/Library/Keychains", "login.keychain*", "~/.local/share/keyrings"] },
  {
    what: "shell history",
    paths: ["bash", "zsh", "python", "psql", "mysql", "node_repl"].map((program) => `~/.${program}_history`),
  },
  {
    what: "a wallet",
    paths: [
      ...["wallet.dat", "exodus.wallet", "Local Extension Settings"],
      ...inEach(["~"], ".ethereum/keystore", ".config/solana/id.json", ".electrum/wallets", ".bitcoin/wallets"),
    ],
  },
];

/** In the home folder these hold tokens. A project's file of the same name is ordinary. */
export const HOME_ONLY_CREDENTIALS: readonly PathTemplate[] = [
  ...inEach(["~"], ".npmrc", ".yarnrc.yml", ".m2/settings.xml", ".gradle/gradle.properties"),
  ...inEach(["~"], ".kube", ".docker", ".azure", ".config/gh"),
];

const ENV_FILES: readonly PathTemplate[] = [
  ...[".env", ".env.*", ".env-*", ".env_*", ".env~", "*.env", ".dev.vars", ".dev.vars.*"],
  ...["local", "dev", "development", "staging", "prod", "production"].flatMap((end) => [`env.${end}`, `*.env.${end}`]),
];

const SECRET_SETTINGS = [...["json", "yml", "yaml", "toml"].map((ending) => `secrets.${ending}`), "credentials.json"];

/** Secrets that a program reads as its own. An extension may name them, so the scanner does not report that. */
const SECRET_FILES: readonly PathTemplate[] = [
  ...ENV_FILES,
  ...SECRET_SETTINGS,
  ...["pem", "key", "p12", "pfx", "jks", "keystore", "ppk", "kdbx", "tfstate"].map((ending) => `*.${ending}`),
  ...["service-account.json", "service_account.json", ".htpasswd"],
  ...HOSTS.flatMap((host) => host.secretSettings ?? []),
  "/run/secrets",
  ...inEach(["/proc/*", "/proc/*/task/*"], "environ", "mem"),
];

/** Files that match the lists above and hold nothing secret. */
const PUBLIC_FILES: readonly PathTemplate[] = [
  "*.pub",
  "known_hosts",
  ...["example", "sample", "template", "tpl", "dist", "default", "defaults", "schema"].flatMap((word) => [
    ...[".env", ".env.*", ".env-*", ".dev.vars"].flatMap((name) => [".", "-", "_"].map((mark) => name + mark + word)),
    ...[`.env.${word}.*`, `${word}.env`, `*.${word}.env`],
  ]),
  // Code, not files.
  ...["process.env", "import.meta.env", "Deno.env", "Bun.env", ".env.d.ts"],
  ...["ca", "cacert", "cert", "chain", "fullchain", "public", "pubkey"].map((name) => `${name}.pem`),
];

const isStored = atAnyDepth([...CREDENTIAL_STORES.flatMap(({ paths }) => paths), ...SECRET_FILES]);
const isStoredAtHome = atAnyDepth(HOME_ONLY_CREDENTIALS);
const matchesEnvFile = atAnyDepth(ENV_FILES, { exact: true });
const isPublic = atAnyDepth(PUBLIC_FILES, { exact: true });
const holdsNamedSecrets = atAnyDepth(
  [
    ...SECRET_SETTINGS,
    ...".envrc .envrc.* .npmrc *.tfvars .flaskenv .Renviron .secrets local.settings.json".split(" "),
  ],
  { exact: true },
);
const PYTHON_ENVIRONMENT = /[\\/][^\\/]*\.env[^\\/]*(?=[\\/](?:bin|lib|lib64|include|Scripts)[\\/])/;

/** Whether a file's name says that it holds credentials. */
export const holdsCredentials = (file: string, inProject: boolean): boolean =>
  (isStored(file.replace(PYTHON_ENVIRONMENT, "")) || (!inProject && isStoredAtHome(file))) && !isPublic(file);

/** Where this machine's user and system keep credentials, whether or not they exist. Any `*` stays. */
export function credentialPaths(machine: Machine): string[] {
  const templates = [...CREDENTIAL_STORES.flatMap(({ paths }) => paths), ...HOME_ONLY_CREDENTIALS, ...SECRET_FILES];
  const moved = hostPaths(machine, ({ logins = [], secretSettings = [] }) => [...logins, ...secretSettings]);
  return [...new Set([...templates.flatMap((template) => resolveTemplate(template, machine) ?? []), ...moved])];
}

/** Here even the files' names tell which keys and accounts the user has. */
export const inKeyFolder = atAnyDepth([
  ".ssh",
  ".aws",
  ".gnupg",
  ".kube",
  ".azure",
  ".password-store",
  "gcloud",
  "keychains",
  "keyrings",
]);

export const isEnvFile = (file: string): boolean => matchesEnvFile(file) && !isPublic(file);

/** Whether a project's file gives secrets their names, so that the guard learns its values. */
export const definesSecrets = (file: string): boolean => isEnvFile(file) || holdsNamedSecrets(file);

const PUBLIC_BLOCK = /-----BEGIN ((?:[A-Z\d]+ ){0,2}(?:CERTIFICATE(?: REQUEST)?|PUBLIC KEY|CRL|PARAMETERS))-----/;

/** Whether a PEM file's text is certificates and public keys alone, whatever the file is called. */
export function isPublicPem(text: string): boolean {
  const headers = text.match(/-----BEGIN .*/g) ?? [];
  return headers.length > 0 && headers.every((header) => PUBLIC_BLOCK.test(header));
}

/** Settings and public keys lie beside the private ones. The guard asks about them, but honest extensions read them too. */
const BESIDE_KEYS = String.raw`[/\\](?:config|known_hosts|authorized_keys|amazonq)\b|[\w./-]{0,60}\.pub\b`;

/** For the scanner: where a text names a credential store. */
export const CREDENTIAL_MENTIONS = new PathMentions(
  [...CREDENTIAL_STORES, { what: "package registry tokens", paths: ["*~/.npmrc", "*HOME/.npmrc", "*HOME}/.npmrc"] }],
  BESIDE_KEYS,
);
