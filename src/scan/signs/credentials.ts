import { codeGivenTo } from "../../effects/shell/interpreters.ts";
import { matchesIn } from "../../text/matches.ts";
import { setOf } from "../../text/set-of.ts";
import { argumentsOf, type Step } from "./commands.ts";

/** Files and stores that hold a user's keys, each with a noun for it. A separator may be either slash, or a join. */
const STORES: readonly (readonly [what: string, pattern: string])[] = [
  [
    "SSH keys",
    String.raw`\.ssh(?![\w-]|/(?:config|known_hosts|authorized_keys|[\w.-]{1,60}\.pub)\b)|\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?!\.pub)`,
  ],
  [
    "cloud credentials",
    String.raw`\.aws(?![\w.-]|/(?:config|amazonq)\b)|\.config/gcloud|application_default_credentials\.json|\.azure/(?:accessTokens|msal_token)`,
  ],
  ["cluster or registry credentials", String.raw`\.kube/config|\.docker/config\.json`],
  ["package registry tokens", String.raw`(?:~|HOME\}?)/\.npmrc|\.pypirc|\.cargo/credentials|\.gem/credentials`],
  [
    "saved passwords",
    String.raw`\.netrc\b|\.git-credentials|\.pgpass|\.config/gh/hosts|\.gnupg|\.password-store|\.vault-token|/etc/shadow`,
  ],
  ["an agent's own login", String.raw`\.claude/\.credentials|\.codex/auth\.json|\.gemini/oauth_creds`],
  [
    "a browser's logins or cookies",
    String.raw`/Login Data|Default/(?:Network/)?Cookies|cookies\.sqlite|logins\.json|key4\.db`,
  ],
  ["the keychain", String.raw`Library/Keychains|login\.keychain|\.local/share/keyrings`],
  ["shell history", String.raw`\.(?:bash|zsh|python|psql|mysql)_history`],
  ["a wallet", String.raw`wallet\.dat|\.ethereum/keystore|\.config/solana/id\.json`],
];

const SEPARATOR = String.raw`(?:[/\\]{1,2}|["'] ?[,/] ?["'])`;

export const CREDENTIAL_PATH = new RegExp(
  STORES.map(
    ([, pattern]) => `(${pattern.replaceAll("/", SEPARATOR).replace(/(^|\|)\\\./g, "$1(?<![\\w)\\]])\\.")})`,
  ).join("|"),
  "gi",
);

/** Every path holds one of these. They begin with a mark, which makes them many times quicker to look for. */
export const CREDENTIAL_CLUE =
  /\.(?:ssh|aws|azure|kube|docker\W|npmrc|pypirc|cargo|gem\W|netrc|git-cred|pgpass|gnupg|password-|vault-|credentials|codex|keychain|ethereum|config[/\\"']|sqlite|(?<=(?:logins|key4|wallet)\.))|_(?:rsa|ed25519|ecdsa|dsa|default_cred|creds|history)|[/\\"'](?:shadow|login data|cookies|key(?:chains|rings))/i;

export const storeOf = (found: RegExpMatchArray): string =>
  STORES.find((_, index) => found[index + 1] !== undefined)?.[0] ?? "credentials";

/** The noun for the credentials that a text names, if it names any. */
export function credentialsIn(text: string): string | undefined {
  const [found] = credentialPathsIn(text);
  return found && storeOf(found);
}

export const credentialPathsIn = (text: string): Iterable<RegExpExecArray> =>
  CREDENTIAL_CLUE.test(text) ? matchesIn(text, CREDENTIAL_PATH) : [];

const READERS =
  setOf(`cat tac head tail less more bat strings xxd od base64 cp tar zip 7z gzip dd find sqlite3 curl wget
  scp rsync get-content gc type copy`);
/** Their first operand is a pattern, which a guard fills with the very paths that it protects. */
const SEARCHERS = setOf("grep egrep rg sed awk jq yq");
const USES_KEY = /^(?:-i|--key|--netrc-file|-e)$/;

/** The files whose content a step takes in. */
export function filesReadBy(step: Step): string[] {
  const words = argumentsOf(step);
  const operands = words.filter((word, index) => !USES_KEY.test(words[index - 1] ?? "") || word.startsWith("-"));
  const redirected = step.redirects.filter(({ writes }) => !writes).map(({ target }) => target.value);
  if (SEARCHERS.has(step.name)) return [...redirected, ...words.filter((word) => !word.startsWith("-")).slice(1)];
  if (/^(?:cp|scp|rsync|copy)$/.test(step.name)) return [...redirected, ...operands.slice(0, -1)];
  return READERS.has(step.name) ? [...redirected, ...operands] : redirected;
}

/** The noun for the credentials that a step reads. Using a key, as `ssh -i` does, is not reading it. */
export function credentialsReadBy(step: Step): string | undefined {
  const verb = step.name === "security" ? step.args[0]?.value : undefined;
  if (verb === "dump-keychain") return "the keychain";
  if (verb?.startsWith("find-") && verb.endsWith("-password")) return "an entry of the keychain";
  const program = codeGivenTo(step);
  const code = program?.language === "shell" ? "" : (program?.code?.value ?? "");
  return [...filesReadBy(step), /open|read/i.test(code) ? code : ""].map(credentialsIn).find(Boolean);
}
