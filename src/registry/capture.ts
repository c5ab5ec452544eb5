import os from "node:os";
import path from "node:path";
import { signInFolder } from "../config/locations.ts";
import { openClient } from "../mcp/client.ts";
import { headersInFlags } from "../mcp/http/remote.ts";
import { connectRemote } from "../mcp/http/upstream.ts";
import { type Connect, startStdioServer } from "../mcp/upstream.ts";
import type { Pair, Server } from "../surface/surface.ts";
import { child, textOf } from "../surface/tree.ts";
import { digest } from "../text/digest.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { type Json, toJson } from "../text/json.ts";
import { setOf } from "../text/words.ts";
import { behindProxy, type Target, VARIABLE } from "./launch.ts";
import { writeJson } from "./write-json.ts";

export const CAPTURE_FOLDER = ".toolfence/tools";

/** A server as its config writes it: variables are not yet filled in. */
export interface Capturable extends Target {
  readonly name: string;
  /** The project or plugin that the config belongs to. */
  readonly folder: string;
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
}

const recordOf = (pairs: readonly Pair[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ key, value }) => [key.value, value.value]));

/** Those that a config gives `toolfence proxy --url` to send. */
function proxyHeaders(argv: readonly string[]): Record<string, string> {
  const words = argv.flatMap((word) => /^(--header(?:-env)?)=(.*)/s.exec(word)?.slice(1) ?? word);
  const valuesOf = (flag: string): string[] => words.filter((_, index) => words[index - 1] === flag);
  return headersInFlags(valuesOf("--header"), valuesOf("--header-env"));
}

export function capturable({ name, node, argv, url, env, headers }: Server, root: string): Capturable {
  const holder = path.dirname(path.resolve(root, node.span.source.path));
  const words = argv.map(({ value }) => value);
  // The proxy would withhold the very tools that are to be reviewed.
  const target = behindProxy(words.length > 0 ? { argv: words } : { url: url?.value });
  return {
    name: name.value,
    ...target,
    folder: holder !== root && path.basename(holder).startsWith(".") ? path.dirname(holder) : holder,
    cwd: textOf(child(node, "cwd"))?.value,
    env: recordOf(env),
    headers: { ...recordOf(headers), ...(target.url !== undefined && proxyHeaders(words)) },
  };
}

const FOLDER_VARIABLES = setOf("workspaceFolder workspacePath extensionPath CLAUDE_PLUGIN_ROOT CLAUDE_PROJECT_DIR");

function filledIn(written: string, folder: string, env = process.env): string {
  return written.replace(VARIABLE, (variable) => {
    const [name = "", ...fallback] = variable.slice(2, -1).replace(/^env:/, "").split(":-");
    if (FOLDER_VARIABLES.has(name)) return folder;
    if (name === "userHome") return os.homedir();
    if (name === "/" || name === "pathSeparator") return path.sep;
    const value = fallback.length > 0 ? env[name] || fallback.join(":-") : env[name];
    if (value === undefined) throw new Failure(`its config needs ${variable}; set the environment variable ${name}`);
    return value;
  });
}

function connectionTo({ argv, url, folder, cwd = ".", env = {}, headers = {} }: Capturable): Connect {
  const fill = (written: string): string => filledIn(written, folder);
  const fillEach = (table: typeof env, from = process.env): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([key, value]) => [key, filledIn(value, folder, from)]));
  const environment = { ...process.env, ...fillEach(env) };
  if (url !== undefined)
    return connectRemote({ url: fill(url), headers: fillEach(headers, environment), tokenFolder: signInFolder() });
  const [command, ...args] = (argv ?? []).map(fill);
  if (command === undefined) throw new Failure("it has no command");
  const launch = { command, args, cwd: path.resolve(folder, fill(cwd)), env: environment };
  return (events) => startStdioServer(launch, events);
}

interface Offer {
  readonly instructions: string | undefined;
  readonly tools: readonly Json[];
}

/** Starts or contacts a server, asks what it offers, and ends it. It calls no tool. */
export async function listOffer(server: Capturable, timeoutSeconds: number): Promise<Offer> {
  const connect = connectionTo(server);
  const deadline = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  let lastOutput = "";
  try {
    const client = await openClient(connect, (line) => (lastOutput = line), deadline);
    return { instructions: client.instructions || undefined, tools: await client.listTools().finally(client.close) };
  } catch (error) {
    const cause = deadline.aborted ? `it gave no tool list in ${timeoutSeconds} s` : messageOf(error);
    throw new Failure(`${cause}${lastOutput && `; its last output was: ${lastOutput}`}`);
  }
}

/** A server's name is untrusted, and file systems fold case: any other name than a plain one is marked by its digest. */
function fileNameFor(server: string): string {
  const plain = server
    .toLowerCase()
    .replace(/[^a-z\d_-]+/g, "-")
    .slice(0, 64);
  return plain === server && plain !== "" ? `${plain}.json` : `${plain}.${digest(server).slice(0, 8)}.json`;
}

/** Saves an offer as the tool list that `scan` and `lock` read. Gives the file. */
export function saveOffer(folder: string, server: string, { instructions, tools }: Offer): string {
  const file = path.join(folder, fileNameFor(server));
  writeJson(file, toJson({ server, instructions, tools }));
  return file;
}
