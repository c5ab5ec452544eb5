import { holdsHome } from "../../config/repository.ts";
import type { Variable } from "../../knowledge/env-file.ts";
import { findKeys, findRedactable, merged, redactionOf, replaceSecrets, type Secret } from "../../knowledge/secrets.ts";
import { isArray, isObject, type Json } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import { isWithin } from "../../text/within.ts";
import { statusOf } from "../../undo/stamps.ts";
import { realPath, smallText } from "../paths/resolve.ts";
import { type Definitions, definitionsOf, EnvFiles } from "./env-files.ts";
import { SecretMatcher } from "./secret-matcher.ts";

const MASK = /\[masked by Toolfence: [^\]\n]{1,200}\]/;
const REDACTION = /\[redacted [^\]\n]{1,200}\]/;
const maskOf = (name: string): string => `[masked by Toolfence: ${name}]`;

export const holdsMask = (text: string): boolean => MASK.test(text);
export const holdsRedaction = (text: string): boolean => REDACTION.test(text);

const MOST_NAMED = 3;
const LARGEST_FILE = 32 * 1024 * 1024;

/** The names of the variables or formats, for a sentence. */
export const namesOf = (secrets: readonly Secret[]): string =>
  new Intl.ListFormat("en-GB").format([...new Set(secrets.map(({ format }) => format))].slice(0, MOST_NAMED));

export function someKeyOrString(json: Json, test: (text: string) => boolean): boolean {
  if (typeof json === "string") return test(json);
  if (isArray(json)) return json.some((item) => someKeyOrString(item, test));
  if (isObject(json)) for (const [key, value] of json) if (test(key) || someKeyOrString(value, test)) return true;
  return false;
}

function mapStrings(json: Json, change: (text: string) => string): Json {
  if (typeof json === "string") return change(json);
  if (isArray(json)) return json.map((item) => mapStrings(item, change));
  return isObject(json) ? new Map(Array.from(json, ([key, value]) => [change(key), mapStrings(value, change)])) : json;
}

/** Replaces what `find` finds in every string and key. The very value, if it finds nothing. */
function replaceIn<T extends Json>(json: T, find: (text: string) => Secret[], by: (format: string) => string): T {
  if (!someKeyOrString(json, (text) => find(text).length > 0)) return json;
  return mapStrings(json, (text) => replaceSecrets(text, find(text), by)) as T;
}

function withKeys(known: Secret[], text: string): Secret[] {
  const keys = findKeys(text);
  return keys.length === 0 ? known : merged(known.concat(keys));
}

/** A proxy may pass thousands of calls a second, and nobody edits an env file that often. */
const FRESH_MS = 100;

/** The hook opens a session for every event, and each would otherwise search the project and the variables anew. */
const projects = new Recent<EnvFiles>(16);
const environments = new Recent<Definitions>(16);

/** The values in a project's env files and in the user's secret variables. They are held in memory only. */
export class KnownSecrets {
  readonly #files: readonly EnvFiles[];
  /** The files, the user's variables, then what a server is given, whose hosts are not the project's. */
  readonly #sources: readonly Definitions[];
  #known: { matcher: SecretMatcher; count: number; at: number } | undefined;

  constructor(
    roots: readonly string[],
    environment: Readonly<Record<string, string | undefined>>,
    given: readonly Variable[] = [],
  ) {
    this.#files = roots
      .filter((root) => !holdsHome(root))
      .map((root) => projects.obtain(root, () => new EnvFiles(root)));
    const variables = Object.entries(environment).map(([name, value = ""]) => [name, value] as const);
    const defined = environments.obtain(JSON.stringify(variables), () => definitionsOf(variables, false));
    this.#sources = [...this.#files, defined, { ...definitionsOf(given, false), hosts: [] }];
  }

  envFiles(): string[] {
    this.#refresh();
    return this.#files.flatMap(({ paths }) => paths);
  }

  /** The text of a file, or those of the env files in a folder. */
  textsAt(file: string): string[] {
    const real = realPath(file);
    const files = statusOf(real)?.isDirectory() ? this.envFiles().filter((one) => isWithin(one, real)) : [real];
    return files.flatMap((one) => smallText(one, LARGEST_FILE) ?? []);
  }

  /** Whether the env files or the user's variables name this server, as they do the project's own database. */
  namesHost(host: string): boolean {
    this.#refresh();
    return this.#sources.some(({ hosts }) => hosts.includes(host));
  }

  get knowsValues(): boolean {
    this.#refresh();
    return this.#sources.some(({ secrets }) => secrets.length > 0);
  }

  /** Where the known values stand in a text, plain or encoded. Each `format` is the name of a variable. */
  find(text: string): Secret[] {
    return this.#refresh().find(text);
  }

  /** Without the weak passwords. */
  findCertain(text: string): Secret[] {
    return this.#refresh().findCertain(text);
  }

  mayEndInSecret(text: string): boolean {
    return this.#refresh().mayEndInSecret(text);
  }

  /** The known values, and also keys that are known by their format. */
  findWithKeys(text: string): Secret[] {
    return withKeys(this.find(text), text);
  }

  /** For the model: every string and key, with masks in the place of secrets. The very value, if it holds none. */
  mask<T extends Json>(json: T): T {
    const matcher = this.#refresh();
    return replaceIn(json, (text) => withKeys(matcher.find(text), text), maskOf);
  }

  /** As `mask`, but only the known values. */
  maskValues<T extends Json>(json: T): T {
    return this.knowsValues ? replaceIn(json, (text) => this.find(text), maskOf) : json;
  }

  /** For a log or a person, where it does no harm to hide whatever else looks like a secret too. */
  redact(text: string): string {
    return replaceSecrets(text, merged([...findRedactable(text), ...this.find(text)]), redactionOf);
  }

  /** Only the known values, in every string and key. */
  redactValues<T extends Json>(json: T): T {
    return replaceIn(json, (text) => this.find(text), redactionOf);
  }

  #refresh(): SecretMatcher {
    if (this.#known && performance.now() - this.#known.at < FRESH_MS) return this.#known.matcher;
    for (const files of this.#files) files.refresh();
    const secrets = this.#sources.flatMap((source) => source.secrets);
    const weakPasswords = this.#sources.flatMap((source) => source.weakPasswords);
    // Values are only ever added, so their number tells whether there are new ones.
    const count = secrets.length + weakPasswords.length;
    const matcher = this.#known?.count === count ? this.#known.matcher : new SecretMatcher(secrets, weakPasswords);
    this.#known = { matcher, count, at: performance.now() };
    return matcher;
  }
}
