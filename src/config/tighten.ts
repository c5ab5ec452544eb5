import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { destinationOf } from "../effects/destinations/normal-form.ts";
import { inScope } from "../lineage/scope.ts";
import { matchesWildcard } from "../text/search.ts";
import type { Config } from "./schema.ts";

const CONTRACTS = ["off", "on", "only"] as const;
/** A config that `init` wrote before the administrator came lists some ninety hosts. */
const MOST_NAMED = 10;
const KINDS = { hosts: "host", fetch: "host", emails: "email", names: "name" } as const;

/** By real paths, since a link may lead out of the scope. A missing path does not count: a link could be made there later. */
const liesIn = (file: string, folder: string): boolean =>
  [file, folder].every((place) => fs.existsSync(place)) &&
  path.join(fs.realpathSync(file), path.sep).startsWith(path.join(fs.realpathSync(folder), path.sep));

/**
 * Whether an administrator's pattern covers a user's entry. Matching the text is not enough, since `10.*` would match
 * the range `10.0.0.0/1`, and `acme/*` the name `acme/../other`.
 */
function covers(key: keyof typeof KINDS, pattern: string, entry: string): boolean {
  const kind = KINDS[key];
  if (pattern === entry || (pattern === "*" && kind === "host")) return true;
  if (entry.includes("*") && !matchesWildcard(pattern.toLowerCase().split("*"), entry.toLowerCase())) return false;
  const scope = { hosts: [], fetch: [], emails: [], names: [], [key]: [pattern] };
  const example = entry.replaceAll("*", "x");
  return inScope(scope, kind === "host" ? { kind, value: example, field: "" } : destinationOf(kind, example, ""), true);
}

function tighterScope(
  base: Config["scope"],
  own: Config,
  projectFolder: string,
  ignore: (what: string) => void,
): Config["scope"] {
  /** The entries of the user's own list that the administrator's scope covers, if the user wrote such a list. */
  function narrowed(key: keyof Config["scope"], fits: (entry: string) => boolean): string[] | undefined {
    const entries = own.settings.scope?.[key] && own.scope[key];
    const wider = (entries ?? []).filter((entry) => !fits(entry));
    if (wider.length > MOST_NAMED) ignore(`each of ${wider.length} entries in scope.${key}`);
    else for (const entry of wider) ignore(`scope.${key} entry ${JSON.stringify(entry)}`);
    return entries?.filter(fits);
  }
  const listed = (key: keyof typeof KINDS, outer = base[key]): readonly string[] =>
    narrowed(key, (entry) => outer.some((pattern) => covers(key, pattern, entry))) ?? base[key];
  const roots = base.paths ?? [os.tmpdir(), ...(liesIn(os.homedir(), projectFolder) ? [] : [projectFolder])];
  const isCovered = (entry: string): boolean =>
    [...roots, ...(base.extra_paths ?? [])].some((root) => liesIn(entry, root));
  const paths = narrowed("paths", isCovered);
  const extra = narrowed("extra_paths", isCovered);
  return {
    paths: paths ?? base.paths,
    extra_paths: paths ? extra : base.extra_paths,
    read:
      narrowed("read", (entry) => isCovered(entry) || (base.read ?? []).some((root) => liesIn(entry, root))) ??
      base.read,
    hosts: listed("hosts"),
    fetch: listed("fetch", [...base.fetch, ...base.hosts]),
    emails: listed("emails"),
    names: listed("names"),
  };
}

/** The keys of a user's config that would loosen the administrator's, and so are ignored. */
function* loosenings(
  base: Config,
  { settings }: Config,
  result: Pick<Config, "mode" | "preset" | "contracts">,
): Generator<string> {
  for (const key of ["ledger", "audit", "gateway"] as const)
    if (settings[key] && base.settings[key] && !isDeepStrictEqual(settings[key], base.settings[key])) yield `[${key}]`;
  if ((settings.approvals?.expires_seconds ?? 0) * 1000 > base.questionLifetimeMs) yield "approvals.expires_seconds";
  for (const key of ["approvers", "groups", "console_url", "webhook"] as const)
    if (settings.approvals?.[key]) yield `approvals.${key}`;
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
  const ownLifetimeMs = approvals?.expires_seconds ? own.questionLifetimeMs : Number.POSITIVE_INFINITY;
  for (const what of loosenings(base, own, stricter)) ignore(what);
  return {
    ...base,
    ...stricter,
    file: own.file ?? base.file,
    // A policy can only forbid.
    policies: [...base.policies, ...own.policies],
    limits: [...base.limits, ...own.limits],
    facts: { ...own.facts, ...base.facts },
    scope: tighterScope(base.scope, own, projectFolder, ignore),
    questionLifetimeMs: Math.min(base.questionLifetimeMs, ownLifetimeMs),
    remoteQuestionLifetimeMs: Math.min(base.remoteQuestionLifetimeMs, ownLifetimeMs),
    ledger: {
      ...(base.settings.ledger?.url ? { url: base.settings.ledger.url } : own.ledger),
      retentionDays: base.ledger.retentionDays,
    },
    notices,
    settings: { ...own.settings, ...base.settings },
    managed: { base, own },
  };
}
