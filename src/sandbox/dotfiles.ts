import fs from "node:fs";
import path from "node:path";
import { inHome, type Machine } from "../knowledge/paths.ts";
import { findSecrets } from "../knowledge/secrets.ts";
import { GIT_CONFIGS, TOOL_DOTFILES } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { valuesIn } from "./git-files.ts";
import { existing, expand, KERNEL_FOLDERS, type Mount, mountsFor, toolchainPaths } from "./profile.ts";
import type { WorkFolder } from "./work-folder.ts";

const SETS_LOGIN = /(?:auth\w*|token|password|secret|extraheader)["']?\s*[=:\s]|:\/\/[^/\s]+@/i;
/** The user name that every forge has for SSH, and `gh` as git's credential helper. */
const ONLY_LOOKS_LIKE_LOGIN = /(?<=:\/\/)git@|auth git-credential/;
const SETS_PROXY = /^\s*(?:https?[-_])?proxy\s*=/;
const SETS_REGISTRY = /^[^#;]*(?:registry|index|channel|proxy|mirror)/i;
const REGISTRY_VARIABLE = /^(?:npm_config_|yarn_|corepack_|pip_|uv_).*(?:registry|index)|^goproxy$/i;

const holdsLogin = (line: string): boolean =>
  SETS_LOGIN.test(line.replace(ONLY_LOOKS_LIKE_LOGIN, "")) || findSecrets(line).length > 0;

const hostsIn = (text: string): string[] =>
  (text.match(/https?:\/\/[^\s"',|]+/g) ?? []).flatMap((address) => URL.parse(address)?.host ?? []);

/**
 * The user's git configs with all that they name. Git passes over a missing one in silence, and would then commit under
 * another name, add ignored files or skip a hook.
 */
function gitSettings(machine: Machine): { files: string[]; hooks: string[] } {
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
    files: [...configs, ...inAll("excludesfile", "attributesfile", "template")],
    hooks: inAll("hookspath").filter((folder) => !isWithin(machine.home, path.resolve(folder))),
  };
}

/**
 * The user's settings for git and the package managers, without the lines that hold a login, and the registries that
 * they name. A project's own settings name none: a repository does not choose where its sandbox may connect.
 */
export function dotfilesOf(machine: Machine, work: WorkFolder | undefined): { mounts: Mount[]; registries: string[] } {
  const registries = Object.entries(machine.env).flatMap(([name, value = ""]) =>
    REGISTRY_VARIABLE.test(name) ? hostsIn(value) : [],
  );
  const git = gitSettings(machine);
  const files = new Set([...toolchainPaths(TOOL_DOTFILES, machine).flatMap(expand), ...git.files]);
  const mounts = [...files].flatMap((file): Mount[] => {
    const lines = orAbsent(() => fs.readFileSync(file, "utf8").split("\n"));
    if (!lines) return [];
    registries.push(...lines.filter((line) => SETS_REGISTRY.test(line) && !/proxy\s*=/.test(line)).flatMap(hostsIn));
    // A proxy of the user's own would be out of reach, and ours leads to it.
    const kept = lines.filter((line) => !holdsLogin(line) && !SETS_PROXY.test(line));
    if (kept.length === lines.length) return mountsFor("read", [file]);
    const source = work?.file(kept.join("\n"));
    return source ? mountsFor("read", [file]).map((mount) => ({ source, ...mount })) : [];
  });
  return { mounts: [...mounts, ...mountsFor("read", git.hooks)], registries: [...new Set(registries)] };
}
