import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { localUser } from "../config/locations.ts";
import type { PolicyHistory } from "../ledger/stores/policies.ts";
import type { PolicySource } from "../policy/parse.ts";
import type { PresetName } from "../policy/presets.ts";
import { Failure } from "../text/failure.ts";

/** One version as the ledger keeps it. Names are relative to the config, so that they hold on another machine. */
interface StoredPolicies {
  readonly v: 1;
  readonly preset: PresetName;
  /** `imposed` marks an administrator's, which a user's restoration leaves alone. */
  readonly files: readonly (PolicySource & { readonly imposed?: true })[];
}

export interface Restoration {
  readonly preset: PresetName;
  readonly write: readonly PolicySource[];
  /** Files in force now that the version did not have. */
  readonly retire: readonly string[];
}

/** Keeps the policies that came into force, so that a record's version can be looked up and brought back. */
export async function savePolicyVersion(
  store: PolicyHistory,
  { file, preset, policies, managed }: Config,
  version: string,
): Promise<void> {
  if (file === undefined) return;
  const files = policies.map((policy) => ({
    ...policy,
    name: path.relative(path.dirname(file), policy.name),
    ...(managed?.base.policies.includes(policy) && { imposed: true as const }),
  }));
  await store.put(file, version, JSON.stringify({ v: 1, preset, files } satisfies StoredPolicies), localUser());
}

export async function planRestoration(store: PolicyHistory, config: Config, prefix: string): Promise<Restoration> {
  const { base, own } = config.managed?.own.file === undefined ? { base: undefined, own: config } : config.managed;
  const { file, policies } = own;
  if (file === undefined) throw new Failure("there is no config whose policies could be restored; pass --config");
  const versions = new Set(
    (await store.list()).map(({ version }) => version).filter((version) => version.startsWith(prefix)),
  );
  const [version] = versions;
  const text = versions.size === 1 && version !== undefined ? await store.text(version) : undefined;
  if (text === undefined)
    throw new Failure(
      `${versions.size > 1 ? "several versions start" : "no version starts"} with that; \`toolfence policy versions\` lists them`,
    );
  const kept = JSON.parse(text) as StoredPolicies;
  if (kept.v !== 1) throw new Failure("that version was stored by a later Toolfence; upgrade to restore it");
  const files = kept.files
    .filter(({ imposed, inline }) => !inline && !(imposed && base))
    .map(({ name, text }) => ({ name: path.resolve(path.dirname(file), name), text }));
  const write = files.filter(({ name, text }) => !policies.some((now) => now.name === name && now.text === text));
  return {
    preset: kept.preset,
    write,
    retire: policies.map(({ name }) => name).filter((name) => !files.some((kept) => kept.name === name)),
  };
}

/** Nothing is lost: what a file held is left beside it. */
export function restore({ write, retire }: Restoration): void {
  const suffix = `.${Date.now()}.bak`;
  // A retired file is emptied, not removed, since the config may name it.
  for (const { name, text } of [...write, ...retire.map((name) => ({ name, text: "" }))]) {
    fs.mkdirSync(path.dirname(name), { recursive: true });
    if (fs.existsSync(name)) fs.copyFileSync(name, name + suffix);
    fs.writeFileSync(name, text);
  }
}
