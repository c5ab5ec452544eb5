import fs from "node:fs";
import type { Machine } from "../knowledge/paths.ts";
import { findSecrets } from "../knowledge/secrets.ts";
import { TOOL_DOTFILES } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { existing, type Mount, mountsFor } from "./profile.ts";
import type { WorkFolder } from "./work-folder.ts";

const SETS_LOGIN = /(?:auth\w*|token|password|secret|extraheader)["']?\s*[=:\s]|:\/\/[^/\s]+@/i;
const SETS_REGISTRY = /^[^#;]*(?:registry|index|channel|proxy|mirror)/i;
const REGISTRY_VARIABLE = /^(?:npm_config_|yarn_|corepack_|pip_|uv_).*(?:registry|index)|^goproxy$/i;

const holdsLogin = (line: string): boolean =>
  SETS_LOGIN.test(line.replace("://git@", "://")) || findSecrets(line).length > 0;

const hostsIn = (text: string): string[] =>
  (text.match(/https?:\/\/[^\s"',|]+/g) ?? []).flatMap((address) => URL.parse(address)?.host ?? []);

/**
 * The user's settings for git and the package managers, without the lines that hold a login, and the registries that
 * they name. A project's own settings name none: a repository does not choose where its sandbox may connect.
 */
export function dotfilesOf(machine: Machine, work: WorkFolder | undefined): { mounts: Mount[]; registries: string[] } {
  const registries = Object.entries(machine.env).flatMap(([name, value = ""]) =>
    REGISTRY_VARIABLE.test(name) ? hostsIn(value) : [],
  );
  const mounts = existing(TOOL_DOTFILES, machine).flatMap((file): Mount[] => {
    const lines = orAbsent(() => fs.readFileSync(file, "utf8").split("\n"));
    if (!lines) return [];
    registries.push(...lines.filter((line) => SETS_REGISTRY.test(line) && !/proxy\s*=/.test(line)).flatMap(hostsIn));
    // A proxy of the user's own would be out of reach, and ours leads to it.
    const kept = lines.filter((line) => !holdsLogin(line) && !/^\s*(?:https?[-_])?proxy\s*=/.test(line));
    if (kept.length === lines.length) return mountsFor("read", [file]);
    const source = work?.file(kept.join("\n"));
    return source ? mountsFor("read", [file]).map((mount) => ({ source, ...mount })) : [];
  });
  return { mounts, registries: [...new Set(registries)] };
}
