import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fitsAround } from "../text/wildcard.ts";
import type { Config } from "./config.ts";
import type { ToolConfig } from "./schema.ts";

type Argument = NonNullable<ToolConfig["args"]>[string];

const CONTRACTS = ["off", "on", "only"] as const;
const SWITCHES = ["ask", "catalogue", "strip_html_comments", "strip_code_fences", "redact_secrets"] as const;
const CONSTRAINTS = ["type", "allowed", "pattern", "min", "max", "schemes"] as const;

const least = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

function tighterArgument(base: Argument = {}, { max_total, audit, ...own }: Argument, mayType: boolean): Argument {
  // A type on top of another would replace it, and `shell` and `path` change what the call is taken to do.
  const free =
    mayType &&
    own.type !== "shell" &&
    own.type !== "path" &&
    CONSTRAINTS.every((key) => base[key] === undefined) &&
    !base.destination;
  const constraints = free
    ? Object.fromEntries(CONSTRAINTS.flatMap((key) => (own[key] === undefined ? [] : [[key, own[key]]])))
    : {};

  return { ...base, ...constraints, max_total: least(base.max_total, max_total), audit: base.audit || audit };
}

/** An administrator's settings for one tool, with only those of a user's that cannot let more through. */
export function tighterTool(base: ToolConfig, own: ToolConfig, { contracts }: Pick<Config, "contracts">): ToolConfig {
  const args = Object.entries(own.args ?? {}).map(([name, argument]) => [
    name,
    tighterArgument(base.args?.[name], argument, contracts !== "only"),
  ]);
  return {
    ...base,
    ...Object.fromEntries(SWITCHES.filter((key) => own[key]).map((key) => [key, true])),
    ...(own.trusted_output === false && { trusted_output: false }),
    max_calls: least(base.max_calls, own.max_calls),
    args: { ...base.args, ...Object.fromEntries(args) },
  };
}

/** A link inside the scope may lead out of it, and so may one that is made later where nothing stands yet. */
const liesIn = (file: string, folder: string): boolean =>
  [file, folder].every((place) => fs.existsSync(place)) &&
  path.join(fs.realpathSync(file), path.sep).startsWith(path.join(fs.realpathSync(folder), path.sep));
const covers = (pattern: string, entry: string): boolean =>
  fitsAround(pattern.toLowerCase().split("*"), entry.toLowerCase());

function tighterScope(
  base: Config["scope"],
  own: Config,
  projectFolder: string,
  ignore: (what: string) => void,
): Config["scope"] {
  const narrowed = (key: keyof Config["scope"], fits: (entry: string) => boolean): readonly string[] | undefined =>
    own.settings.scope?.[key] &&
    own.scope[key]?.filter((entry) => fits(entry) || void ignore(`scope.${key} entry ${JSON.stringify(entry)}`));
  const listed = (key: "hosts" | "fetch" | "emails" | "names", outer = base[key]): readonly string[] =>
    narrowed(key, (entry) => outer.some((pattern) => covers(pattern, entry))) ?? base[key];
  const roots = base.paths ?? [os.tmpdir(), ...(liesIn(os.homedir(), projectFolder) ? [] : [projectFolder])];
  const isCovered = (entry: string): boolean =>
    [...roots, ...(base.extra_paths ?? [])].some((root) => liesIn(entry, root));
  const paths = narrowed("paths", isCovered);
  const extra = narrowed("extra_paths", isCovered);
  return {
    paths: paths ?? base.paths,
    extra_paths: paths ? extra : base.extra_paths,
    hosts: listed("hosts"),
    fetch: listed("fetch", [...base.fetch, ...base.hosts]),
    emails: listed("emails"),
    names: listed("names"),
  };
}

function* loosenings(
  base: Config,
  { settings }: Config,
  result: Pick<Config, "mode" | "preset" | "contracts">,
): Generator<string> {
  for (const key of ["ledger", "audit", "gateway"] as const)
    if (settings[key] && base.settings[key] && !isDeepStrictEqual(settings[key], base.settings[key])) yield `[${key}]`;
  if ((settings.approvals?.expires_seconds ?? 0) * 1000 > base.questionLifetimeMs) yield "approvals.expires_seconds";
  for (const key of ["mode", "preset", "contracts"] as const)
    if (settings[key] && settings[key] !== result[key]) yield key;
  for (const [pattern, tool] of Object.entries(settings.tools ?? {})) {
    const args = Object.entries(tool.args ?? {}).filter(
      ([, { destination, type }]) => destination !== undefined || type === "shell" || type === "path",
    );
    const keys = [
      ...(["effects", "trusted_output", "fetch_only"] as const).filter((key) => tool[key]),
      ...args.map(([name]) => `args.${name}`),
    ];
    yield* keys.map((key) => `tools.${JSON.stringify(pattern)}.${key}`);
  }
}

/** The administrator's config, with whatever of a user's or a project's makes it stricter. */
export function tighten(base: Config, own: Config, projectFolder: string): Config {
  const notices = [...base.notices, ...own.notices];
  const ignore = (what: string): unknown =>
    notices.push(`${own.file}: ${what} is ignored, since ${base.file} can only be tightened`);
  const { mode, preset, contracts = base.contracts, approvals } = own.settings;
  const stricter = {
    mode: mode === "enforce" ? mode : base.mode,
    preset: preset === "strict" ? preset : base.preset,
    contracts: CONTRACTS.indexOf(contracts) > CONTRACTS.indexOf(base.contracts) ? contracts : base.contracts,
  };
  for (const what of loosenings(base, own, stricter)) ignore(what);
  return {
    ...base,
    ...stricter,
    file: own.file ?? base.file,
    // A policy can only forbid.
    policies: [...base.policies, ...own.policies],
    scope: tighterScope(base.scope, own, projectFolder, ignore),
    questionLifetimeMs: approvals?.expires_seconds
      ? Math.min(base.questionLifetimeMs, own.questionLifetimeMs)
      : base.questionLifetimeMs,
    ledger: base.settings.ledger?.url ? { url: base.settings.ledger.url } : own.ledger,
    notices,
    settings: { ...own.settings, ...base.settings },
    managed: { base, own },
  };
}
