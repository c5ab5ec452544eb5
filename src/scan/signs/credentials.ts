import { codeGivenTo } from "../../effects/shell/interpreters.ts";
import { CREDENTIAL_MENTIONS } from "../../knowledge/credentials.ts";
import { matchesIn } from "../../text/search.ts";
import { setOf } from "../../text/words.ts";
import { argumentsOf, type Step } from "./commands.ts";

export const CREDENTIAL_PATH = CREDENTIAL_MENTIONS.pattern;
export const storeOf = (found: RegExpMatchArray): string => CREDENTIAL_MENTIONS.whatIs(found);
export const credentialsIn = (text: string): string | undefined => CREDENTIAL_MENTIONS.whatIn(text);
export const credentialPathsIn = (text: string): Iterable<RegExpExecArray> => matchesIn(text, CREDENTIAL_PATH);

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
