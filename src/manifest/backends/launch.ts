import fs from "node:fs";

import path from "node:path";
import { sandboxFolder, withHome } from "../../config/locations.ts";
import type { Launch } from "../../process/start.ts";
import { confine } from "../../sandbox/confine.ts";
import type { ManifestDocument } from "../format.ts";
import { fill } from "../template.ts";
import type { BackendCall } from "./backend.ts";

/** Where a manifest's programs are found, and how they are confined. */
export interface LaunchSettings {
  /** The manifest's folder, then its project's. */
  readonly folders: readonly string[];
  readonly sandbox: ManifestDocument["sandbox"];
}

// What programs need in order to start. No token, proxy or loader setting is among them.
const INHERITED = ["PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT", "PATHEXT", "TEMP", "USERPROFILE"];

/** A relative program is looked for beside the manifest and in the folders above, before the working folder. */
function locate(program: string, { folders }: LaunchSettings): string {
  if (!/[/\\]/.test(program)) return program;
  return folders.map((folder) => path.resolve(folder, program)).find((file) => fs.existsSync(file)) ?? program;
}

export const fillEnvironment = (
  templates: Readonly<Record<string, string>>,
  { secrets, lookup }: BackendCall,
): Record<string, string> =>
  Object.fromEntries(Object.entries(templates).map(([name, text]) => [name, fill(text, secrets.over(lookup))]));

const absolute = (written: string): string => path.resolve(withHome(written));

/** A launch with a clean environment, in the sandbox if there is one. */
export async function launchOf(
  [program = "", ...args]: readonly string[],
  extra: Readonly<Record<string, string>>,
  setting: LaunchSettings,
  folder: string | undefined,
): Promise<Launch> {
  const inherited = INHERITED.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]]));
  const launch = { command: locate(program, setting), args, env: { ...Object.fromEntries(inherited), ...extra } };
  if (!setting.sandbox) return launch;
  const { read, write } = setting.sandbox;
  const paths = { read: read.map(absolute), write: [...write.map(absolute), ...(folder ? [folder] : [])] };
  return confine(launch, { ...setting.sandbox, ...paths }, sandboxFolder());
}
