import fs from "node:fs";
import path from "node:path";
import type { PolicySource } from "../policy/parse.ts";
import { Failure } from "../text/failure.ts";
import { administratorFile, checkSignature } from "./administrator.ts";
import { CONFIG_NAME, stateFolder, userConfigFile, withHome } from "./locations.ts";
import { type Origins, repositoriesOf, settingsIn } from "./projects.ts";
import { isMissing, isPresent, readTextFile } from "./read-file.ts";
import type { Config, Settings } from "./schema.ts";

export type { Config };

const QUESTION_SECONDS = { local: 600, remote: 86_400 } as const;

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

async function readPolicies(patterns: readonly string[], folder: string): Promise<PolicySource[]> {
  const files = new Set<string>();
  for (const pattern of patterns) {
    const found = await filesMatching(pattern, folder);
    // Going on without it would drop every rule that the file was meant to hold.
    if (found.length === 0)
      throw new Failure(
        `no policy file matches ${JSON.stringify(pattern)} in ${folder}; correct or remove it in policies`,
      );
    for (const file of found) files.add(resolveFrom(folder, file));
  }
  return [...files].map((name) => ({ name, text: readTextFile(name) }));
}

/** Relative paths start from the folder of `file`, or else from the working folder. */
export async function resolveConfig(settings: Settings, file?: string): Promise<Config> {
  const folder = file === undefined ? process.cwd() : path.dirname(file);
  const { paths, extra_paths, read, hosts = [], fetch = [], emails = [], names = [] } = settings.scope ?? {};
  const { expires_seconds, ...approvals } = settings.approvals ?? {};
  const absolute = (written: string): string => resolveFrom(folder, written);
  const folders = { paths: paths?.map(absolute), extra_paths: extra_paths?.map(absolute), read: read?.map(absolute) };
  const url = process.env.TOOLFENCE_LEDGER_URL || settings.ledger?.url;
  return {
    file,
    mode: settings.mode ?? "enforce",
    preset: settings.preset ?? "balanced",
    contracts: settings.contracts ?? "on",
    policies: await readPolicies(settings.policies ?? [], folder),
    scope: { ...folders, hosts, fetch, emails, names },
    tools: settings.tools ?? {},
    limits: settings.limits ?? [],
    facts: settings.facts ?? {},
    approvals,
    questionLifetimeMs: (expires_seconds ?? QUESTION_SECONDS.local) * 1000,
    remoteQuestionLifetimeMs: (expires_seconds ?? QUESTION_SECONDS.remote) * 1000,
    ledger: {
      ...(url ? { url } : { file: path.join(stateFolder(), "ledger.db") }),
      retentionDays: settings.audit?.retention_days,
    },
    notices: [],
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
  // A config folder that may not be looked into is an error. A home that may not be, as for a service, holds no config.
  const hasOwn = isPresent(path.dirname(own)) && !isMissing(own);
  const file = named === undefined ? (hasOwn ? own : undefined) : path.resolve(named);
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
  const unused = `${local} is not used, since a project cannot configure its own guard; if you trust it, pass --config ${CONFIG_NAME}`;
  return { ...config, notices: [...config.notices, unused] };
}

/** Puts the repositories that an agent works in into the scope. An administrator's scope is never widened. */
export function withOrigins(config: Config, origins: Origins): Config {
  if (config.managed) return config;
  const names = [...new Set([...config.scope.names, ...repositoriesOf(config.settings, origins)])];
  return { ...config, scope: { ...config.scope, names } };
}
