import fs from "node:fs";
import path from "node:path";
import { inHome, type Machine } from "../knowledge/paths.ts";
import { namesSecret, surelyNamesSecret } from "../knowledge/secret-names.ts";
import { findSecrets } from "../knowledge/secrets.ts";
import { GIT_CONFIGS, TOOL_DOTFILES } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { valuesIn } from "./git-files.ts";
import { existing, expand, KERNEL_FOLDERS, type Mount, mountsFor, toolchainPaths } from "./profile.ts";
import type { WorkFolder } from "./work-folder.ts";

const SETS_LOGIN =
  /(?:auth(?!or(?!iz))\w{0,60}|token|password|secret|extraheader)["']?\s*[=:\s]|:\/\/[^/\s]+(?:@|\/t\/[\w-]+\/)/i;
/** The user name that every forge has for SSH, `gh` as git's credential helper, a key's id and a program's name. */
const ONLY_LOOKS_LIKE_LOGIN = /(?<=:\/\/)git@|auth git-credential|signingkey|askpass/gi;
/** A line, with those that a backslash or TOML's triple quotes join to it. */
const ENTRY = /(?:""".*?"""|'''.*?'''|\\\r?\n|[^\n])+\n?|\n/gs;
const SECTION = /^\s*\[/;
/** Git's lists of paths, where `secret` is a file's name. Without that line, git would add the file or skip its filter. */
const LISTS_PATHS = /\/\.?(?:git)?(?:ignore|attributes)[^/]*$/;
const SETS_PROXY = /^\s*(?:https?[-_])?proxy\s*=/;
const SETS_REGISTRY = /^[^#;]*(?:registry|index|channel|proxy|mirror)/i;
const REGISTRY_VARIABLE = /^(?:npm_config_|yarn_|corepack_|pip_|uv_).*(?:registry|index)|^goproxy$/i;

function holdsLogin(entry: string): boolean {
  const text = entry.replace(ONLY_LOOKS_LIKE_LOGIN, "").trimEnd();
  const name = /^\s*["']?([\w.-]+)["']?\s*[=:]/.exec(text)?.[1] ?? "";
  // A variable is judged as it is in the environment.
  const isNamed = name === name.toUpperCase() ? namesSecret(name) : surelyNamesSecret(name);
  return isNamed || SETS_LOGIN.test(text) || findSecrets(entry).length > 0;
}

/** Takes each setting out whole: a part left behind could hold the secret, break the file, or join another setting. */
export function withoutLogins(settings: string): string {
  let belongsToRemoved: ((entry: string) => boolean) | undefined;
  return settings.replace(ENTRY, (entry) => {
    if (belongsToRemoved?.(entry)) return "";
    belongsToRemoved = undefined;
    // A proxy of the user's own would be out of reach, and ours leads to it.
    if (!holdsLogin(entry) && !SETS_PROXY.test(entry)) return entry;
    if (SECTION.test(entry)) belongsToRemoved = (next): boolean => !SECTION.test(next);
    else if (!/^\s*[#;]/.test(entry))
      belongsToRemoved = (next): boolean =>
        next.search(/\S/) > entry.search(/\S/) && !/^\s*(?:\[|[\w.-]+ *=(?![=\s]*$))/.test(next);
    return "";
  });
}

const hostsIn = (text: string): string[] =>
  (text.match(/https?:\/\/[^\s"',|]+/g) ?? []).flatMap((address) => URL.parse(address)?.host ?? []);

/**
 * The user's git configs with all that they name. Git passes over a missing one in silence, and would then commit under
 * another name, add ignored files or skip a hook.
 */
function gitSettings(machine: Machine): { files: string[]; pathLists: string[]; hooks: string[] } {
  const configs = new Set(existing(GIT_CONFIGS, machine));
  const named = (config: string, ...keys: string[]): string[] =>
    valuesIn(orAbsent(() => fs.readFileSync(config, "utf8")) ?? "", ...keys).map((value) =>
      inHome(value, machine.home),
    );
  for (const config of configs)
    for (const included of named(config, "path")) configs.add(path.resolve(path.dirname(config), included));
  const inAll = (...keys: string[]): string[] =>
    [...configs]
      .flatMap((config) => named(config, ...keys))
      .filter((file) => path.isAbsolute(file) && !KERNEL_FOLDERS.test(file));
  return {
    files: [...configs, ...inAll("template")],
    pathLists: inAll("excludesfile", "attributesfile"),
    hooks: inAll("hookspath").filter((folder) => !isWithin(machine.home, path.resolve(folder))),
  };
}

/**
 * The user's settings for git and the package managers, without those that hold a login, and the registries that
 * they name. A project's own settings name none: a repository does not choose where its sandbox may connect.
 */
export function dotfilesOf(machine: Machine, work: WorkFolder | undefined): { mounts: Mount[]; registries: string[] } {
  const registries = Object.entries(machine.env).flatMap(([name, value = ""]) =>
    REGISTRY_VARIABLE.test(name) ? hostsIn(value) : [],
  );
  const git = gitSettings(machine);
  const files = new Set([...toolchainPaths(TOOL_DOTFILES, machine).flatMap(expand), ...git.files, ...git.pathLists]);
  const mounts = [...files].flatMap((file): Mount[] => {
    const text = orAbsent(() => fs.readFileSync(file, "utf8"));
    if (text === undefined) return [];
    if (LISTS_PATHS.test(file) || git.pathLists.includes(file)) return mountsFor("read", [file]);
    registries.push(
      ...text
        .split("\n")
        .filter((line) => SETS_REGISTRY.test(line) && !/proxy\s*=/.test(line))
        .flatMap(hostsIn),
    );
    const kept = withoutLogins(text);
    if (kept === text) return mountsFor("read", [file]);
    const source = work?.file(kept);
    return source ? mountsFor("read", [file]).map((mount) => ({ source, ...mount })) : [];
  });
  return { mounts: [...mounts, ...mountsFor("read", git.hooks)], registries: [...new Set(registries)] };
}
