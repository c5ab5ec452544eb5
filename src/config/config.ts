import fs from "node:fs";
import path from "node:path";
import type { Scope } from "../lineage/scope.ts";
import type { PolicySource } from "../policy/parse.ts";
import type { PresetName } from "../policy/presets.ts";
import { Failure } from "../text/failure.ts";
import { administratorFile, checkSignature } from "./administrator.ts";
import { CONFIG_NAME, stateFolder, userConfigFile, withHome } from "./locations.ts";
import { type Origins, repositoriesOf, settingsIn } from "./projects.ts";
import { isMissing, isPresent, readTextFile } from "./read-file.ts";
import type { Settings, ToolConfig } from "./schema.ts";

/** The settings in force, with defaults filled in and paths made absolute. */
export interface Config {
  /** The file that they came from, if any. The lock stands beside it. */
  readonly file: string | undefined;
  /** Set when no file was named, and the user's own was taken. */
  readonly implied?: boolean;
  readonly mode: "enforce" | "observe";
  readonly preset: PresetName;
  readonly contracts: "off" | "on" | "only";
  readonly policies: readonly PolicySource[];
  /** With no `paths`, the default scope applies. */
  /** Paths are absolute folders or files. */
  readonly scope: Scope & {
    readonly paths?: readonly string[];
    readonly extra_paths?: readonly string[];
    readonly read?: readonly string[];
  };
  readonly tools: Readonly<Record<string, ToolConfig>>;
  readonly questionLifetimeMs: number;
  readonly ledger: ({ readonly file: string } | { readonly url: string }) & { readonly retentionDays?: number };
  /** Not faults, but worth telling the person. */
  readonly notices: readonly string[];
  /** As written, for the tables that belong to one command. */
  readonly settings: Settings;
  /** Set under an administrator's config: it, and the config that may only tighten it. */
  readonly managed?: { readonly base: Config; readonly own: Config };
}

const DEFAULT_QUESTION_SECONDS = 600;

export const resolveFrom = (folder: string, written: string): string => path.resolve(folder, withHome(written));

async function filesMatching(written: string, folder: string): Promise<string[]> {
  // A name such as `Program Files (x86)` only looks like a pattern.
  if (isPresent(resolveFrom(folder, written))) return [written];
  const { convertPathToPattern, glob, isDynamicPattern } = await import("tinyglobby");
  // A backslash before `*` or a name is a separator as Windows writes it, not an escape.
  const pattern = written.replace(/\\(?=[\w*.])/g, "/").replace(/^~(?=\/)/, () => convertPathToPattern(withHome("~")));
  if (!isDynamicPattern(pattern)) return [written];
  return (await glob(pattern, { cwd: folder, absolute: true, caseSensitiveMatch: false })).sort();
}

async function readPolicies(patterns: readonly string[], folder: string, notices: string[]): Promise<PolicySource[]> {
  const files = new Set<string>();
  for (const pattern of patterns) {
    const found = await filesMatching(pattern, folder);
    if (found.length === 0) notices.push(`no policy file matches ${JSON.stringify(pattern)} in ${folder}`);
    for (const file of found) files.add(resolveFrom(folder, file));
  }
  return [...files].map((name) => ({ name, text: readTextFile(name) }));
}

/** Relative paths start from the folder of `file`, or else from the working folder. */
export async function resolveConfig(settings: Settings, file?: string): Promise<Config> {
  const folder = file === undefined ? process.cwd() : path.dirname(file);
  const { paths, extra_paths, read, hosts = [], fetch = [], emails = [], names = [] } = settings.scope ?? {};
  const absolute = (written: string): string => resolveFrom(folder, written);
  const url = process.env.TOOLFENCE_LEDGER_URL || settings.ledger?.url;
  const notices: string[] = [];
  return {
    file,
    mode: settings.mode ?? "enforce",
    preset: settings.preset ?? "balanced",
    contracts: settings.contracts ?? "on",
    policies: await readPolicies(settings.policies ?? [], folder, notices),
    scope: {
      paths: paths?.map(absolute),
      extra_paths: extra_paths?.map(absolute),
      read: read?.map(absolute),
      hosts,
      fetch,
      emails,
      names,
    },
    tools: settings.tools ?? {},
    questionLifetimeMs: (settings.approvals?.expires_seconds ?? DEFAULT_QUESTION_SECONDS) * 1000,
    ledger: {
      ...(url ? { url } : { file: path.join(stateFolder(), "ledger.db") }),
      retentionDays: settings.audit?.retention_days,
    },
    notices,
    settings,
  };
}

/** The parser and the schema are loaded only when there is a file to read. */
export async function readSettings(file: string, text = readTextFile(file)): Promise<Settings> {
  const [{ readToml }, { settingsSchema }] = await Promise.all([import("./toml.ts"), import("./schema.ts")]);
  return readToml(file, text, settingsSchema);
}

async function underAdministrator(own: Config, projectFolder: string, main?: string): Promise<Config> {
  const file = administratorFile();
  if (file === undefined) return own;
  const text = readTextFile(file);
  const base = await resolveConfig(settingsIn(await readSettings(file, text), projectFolder, main), file);
  checkSignature(file, text, base.policies);
  const { tighten } = await import("./tighten.ts");
  return tighten(base, own.file === file ? await resolveConfig({}) : own, projectFolder);
}

/**
 * The file that was named, or else the user's own, as it holds in a project. Never the project's own file: a cloned
 * repository must not configure its guard. `main` is the repository's main folder, where that is already fixed.
 */
export async function loadConfig(named?: string, projectFolder = process.cwd(), main?: string): Promise<Config> {
  const own = userConfigFile();
  const file = named === undefined ? (isPresent(own) ? own : undefined) : path.resolve(named);
  if (file === own && isMissing(own))
    throw new Failure(`the config ${own} is gone; restore it, or run \`toolfence init\` to write a new one`);
  const settings = file === undefined ? {} : settingsIn(await readSettings(file), projectFolder, main);
  const written = await resolveConfig(settings, file);
  const config = {
    ...(await underAdministrator(written, projectFolder, main)),
    implied: file === own && named === undefined,
  };
  const local = path.join(projectFolder, CONFIG_NAME);
  if (named !== undefined || local === file || !fs.existsSync(local)) return config;
  const passedOver = `${local} is not used, since a project cannot configure its own guard; if you trust it, pass --config ${CONFIG_NAME}`;
  return { ...config, notices: [...config.notices, passedOver] };
}

/** Puts the repositories that an agent works in into the scope. An administrator's scope is never widened. */
export function withOrigins(config: Config, origins: Origins): Config {
  if (config.managed) return config;
  const names = [...new Set([...config.scope.names, ...repositoriesOf(config.settings, origins)])];
  return { ...config, scope: { ...config.scope, names } };
}
