import { holdsHome } from "../../config/repository.ts";
import { secretsAmong, type Variable } from "../../knowledge/env-file.ts";
import { findKeys, findRedactable, merged, redactionOf, replaceSecrets, type Secret } from "../../knowledge/secrets.ts";
import { isArray, isObject, type Json } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import { EnvFiles } from "./env-files.ts";
import { SecretMatcher } from "./secret-matcher.ts";

const MASK = /\[masked by Toolfence: [^\]\n]{1,200}\]/;
const maskOf = (name: string): string => `[masked by Toolfence: ${name}]`;

export const holdsMask = (text: string): boolean => MASK.test(text);

function mapStrings(json: Json, change: (text: string) => string): Json {
  if (typeof json === "string") return change(json);
  if (isArray(json)) {
    const items = json.map((item) => mapStrings(item, change));
    return items.every((item, index) => item === json[index]) ? json : items;
  }
  if (!isObject(json)) return json;
  const members = Array.from(json, ([key, value]) => [change(key), mapStrings(value, change)] as const);
  return members.every(([key, value]) => json.get(key) === value) ? json : new Map(members);
}

/** A proxy may pass thousands of calls a second, and nobody edits an env file that often. */
const FRESH_MS = 100;

/** The hook opens a session for every event, and each would otherwise search the project anew. */
const projects = new Recent<EnvFiles>(16);

/** The values in a project's env files and in the user's secret variables. They are held in memory only. */
export class KnownSecrets {
  readonly #files: readonly EnvFiles[];
  readonly #variables: readonly Variable[];
  #known: { matcher: SecretMatcher; count: number; at: number } | undefined;

  constructor(roots: readonly string[], environment: Readonly<Record<string, string | undefined>>) {
    this.#files = roots
      .filter((root) => !holdsHome(root))
      .map((root) => projects.obtain(root, () => new EnvFiles(root)));
    this.#variables = secretsAmong(
      Object.entries(environment).map(([name, value = ""]) => [name, value]),
      false,
    );
  }

  envFiles(): string[] {
    this.#matcher();
    return this.#files.flatMap(({ paths }) => paths);
  }

  /** Where the known values stand in a text, plain or encoded. Each `format` is the name of a variable. */
  find(text: string): Secret[] {
    return this.#matcher().find(text);
  }

  /** The known values, and also keys that are known by their format. */
  findWithKeys(text: string): Secret[] {
    return merged([...this.find(text), ...findKeys(text)]);
  }

  /** For the model: every string and key, with masks in the place of secrets. The very value, if it holds none. */
  mask<T extends Json>(json: T): T {
    return mapStrings(json, (text) => replaceSecrets(text, this.findWithKeys(text), maskOf)) as T;
  }

  /** For a log or a person, where it does no harm to hide whatever else looks like a secret too. */
  redact(text: string): string {
    return replaceSecrets(text, merged([...findRedactable(text), ...this.find(text)]), redactionOf);
  }

  /** Only the known values, in every string and key. */
  redactValues<T extends Json>(json: T): T {
    return mapStrings(json, (text) => replaceSecrets(text, this.find(text), redactionOf)) as T;
  }

  #matcher(): SecretMatcher {
    if (this.#known && performance.now() - this.#known.at < FRESH_MS) return this.#known.matcher;
    for (const files of this.#files) files.refresh();
    const inFiles = this.#files.flatMap(({ secrets }) =>
      Array.from(secrets, ([value, name]) => [name, value] as const),
    );
    // Secrets are only ever added, so their number tells whether there are new ones.
    const matcher =
      this.#known?.count === inFiles.length ? this.#known.matcher : new SecretMatcher([...inFiles, ...this.#variables]);
    this.#known = { matcher, count: inFiles.length, at: performance.now() };
    return matcher;
  }
}
