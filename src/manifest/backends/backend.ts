// What the backends share: their interface, and how a program is started.

import fs from "node:fs";
import path from "node:path";
import { sandboxFolder, withHome } from "../../config/locations.ts";
import type { Launch } from "../../process/start.ts";
import { confine } from "../../sandbox/confine.ts";
import type { Json, JsonLike, JsonObject } from "../../text/json.ts";
import type { ManifestDocument } from "../format.ts";
import { fill, type Lookup, type Secrets } from "../template.ts";

/** What a backend is given for one call. */
export interface BackendCall {
  readonly args: JsonObject;
  readonly lookup: Lookup;
  readonly secrets: Secrets;
  /** The run's own folder, if the manifest uses one. */
  readonly folder: string | undefined;
  /** Aborted at the time-out, or when the caller gives up. */
  readonly signal: AbortSignal;
  readonly maxBytes: number;
}

export interface BackendOutcome {
  readonly output: Buffer;
  /** Why the tool failed, if it did. */
  readonly error?: string | undefined;
  /** Set if it failed in a way that does not say whether it had its effect. */
  readonly cutOff?: boolean;
  /** Output that arrived already structured. */
  readonly structured?: Json | undefined;
  readonly exitCode?: number | null;
  /** With secrets taken out. */
  readonly stderr?: string;
  readonly httpStatus?: number;
}

/** What would run. It holds no secret. */
export interface Plan {
  /** One line, for people and the envelope. */
  readonly command: string;
  readonly details: { readonly [key: string]: JsonLike | undefined };
}

export interface ManifestBackend {
  /** Throws `MisplacedValue` for a value that cannot stand where the manifest puts it. */
  plan(args: JsonObject, lookup: Lookup): Plan;
  run(call: BackendCall): Promise<BackendOutcome>;
}

export const cutOffBy = (error: string): BackendOutcome => ({ output: Buffer.alloc(0), error, cutOff: true });

export const tooMuchOutput = (maxBytes: number): string =>
  `it produced more than ${maxBytes} bytes and was stopped; ask for less`;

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
  settings: LaunchSettings,
  folder?: string,
): Promise<Launch> {
  const inherited = INHERITED.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]]));
  const launch = { command: locate(program, settings), args, env: { ...Object.fromEntries(inherited), ...extra } };
  if (!settings.sandbox) return launch;
  const { read, write } = settings.sandbox;
  const paths = { read: read.map(absolute), write: [...write.map(absolute), ...(folder ? [folder] : [])] };
  return confine(launch, { ...settings.sandbox, ...paths }, sandboxFolder());
}
