// Runs manifests behind the guard: as an MCP server, or once for a person at a terminal.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { GuardCore } from "../../guard/guard.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { manifestTool } from "../../guard/tools/manifests.ts";
import { accept, type Result } from "../../kernel/refusal.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { normalise, textOf } from "../../manifest/arguments.ts";
import { manifestFiles } from "../../manifest/files.ts";
import { type LoadOptions, loadManifest, type Manifest } from "../../manifest/load.ts";
import { type ManifestRun, runManifest, whyNotRunnable } from "../../manifest/run.ts";
import { ignoredKeys } from "../../manifest/warnings.ts";
import { type Incoming, type Message, readMessage, withParams } from "../../mcp/message.ts";
import { messageWriter, readMessages } from "../../mcp/stdio.ts";
import { lockedManifests } from "../../registry/manifests.ts";
import { Failure } from "../../text/failure.ts";
import { canonical, isObject, type JsonObject, withMember } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { Relay } from "../proxy/relay.ts";
import { ManifestServer } from "./server.ts";

interface ServeOptions {
  readonly guard: GuardCore;
  readonly name: string;
  /** The folder that the manifests came from. */
  readonly place: string;
  readonly manifests: ReadonlyMap<string, Manifest>;
  readonly log: (line: string) => void;
}

/** How long calls that are still running may take after the client has closed its side. */
const DRAIN_MS = 2000;

/** The manifests that can be run, by tool name. One that is broken stops them all: it would be missed otherwise. */
export function loadServed(place: string, options: LoadOptions, log: (line: string) => void): Map<string, Manifest> {
  const served = new Map<string, Manifest>();
  for (const manifest of manifestFiles(place).map((file) => loadManifest(file, options))) {
    const { name } = manifest.document.tool;
    const duplicate = served.get(name);
    const why = whyNotRunnable(manifest);
    for (const line of ignoredKeys(manifest.file)) log(`warning: ${inert(line)}`);
    if (why) log(`${inert(manifest.file)} is left out: ${why}`);
    else if (duplicate) throw new Failure(`${duplicate.file} and ${manifest.file} both define ${name}; rename one`);
    else served.set(name, manifest);
  }
  if (served.size === 0)
    throw new Failure(`${place}: none of its manifests can be run; \`toolfence manifest validate\` checks them`);
  return served;
}

function normalised(message: Message, manifests: ServeOptions["manifests"]): Message {
  if (message.kind !== "request" || message.method !== "tools/call" || !message.params) return message;
  const manifest = manifests.get(String(message.params.get("name")));
  const args = message.params.has("arguments") ? message.params.get("arguments") : new Map();
  if (!manifest || !isObject(args)) return message;
  return withParams(message, withMember(message.params, "arguments", normalise(manifest, args)));
}

/** Offers the manifests on our own stdio, behind the same relay as a proxied server, until the client leaves. */
export async function serveStdio({ guard, name, place, manifests, log }: ServeOptions): Promise<void> {
  const { stdin, stdout } = process;
  const folder = realPath(process.cwd());
  const all = [...manifests.values()];
  const hosted = {
    tools: new Map(all.map(manifestTool).map((tool) => [tool.name, tool])),
    lock: guard.config.file === undefined ? undefined : lockedManifests(path.dirname(guard.config.file), all),
  };
  const command = ["serve", path.resolve(place)];
  // The manifests' folder is kept off `argv`, which would put it in the scope of the tools that it defines.
  const registry = guard.registry({ name, named: false, folder, command, launch: { argv: [] }, hosted });
  const session = await guard.session({
    door: "serve",
    id: `project ${folder}`,
    coverage: COVERAGE.serve,
    project: folder,
    daily: true,
    local: { folder, masksResults: true },
  });

  const server = new ManifestServer(manifests, (message) =>
    relay.fromServer(readMessage(canonical(message), "server")),
  );
  const relay = new Relay({
    session,
    registry,
    toClient: messageWriter(stdout, stdin),
    toServer: (message): void => server.receive(message),
    log,
  });
  const receive = (incoming: Incoming): void => {
    if (incoming.kind !== "batch") relay.fromClient(normalised(incoming, manifests));
    else relay.fromClient({ ...incoming, messages: incoming.messages.map((one) => normalised(one, manifests)) });
  };
  const interrupted = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
    stdout.once("close", resolve);
  });
  const drained = readMessages(stdin, "client", receive).then(() =>
    Promise.race([relay.clientLeft(), sleep(DRAIN_MS, undefined, { ref: false })]),
  );
  await Promise.race([drained, interrupted]);
  await relay.end("the server was stopped");
  await server.close();
  stdin.destroy();
}

export const DEFAULT_SERVER_NAME = "manifests";

/** One call that a person typed. Its arguments count as their prompt, and its output goes to them and not to a model. */
export async function runOnce(guard: GuardCore, manifest: Manifest, args: JsonObject): Promise<Result<ManifestRun>> {
  const folder = realPath(process.cwd());
  const tool = manifestTool(manifest);
  const toolset = guard.toolset({ server: DEFAULT_SERVER_NAME, folder, tools: [tool] });
  const session = await guard.session({
    door: "manifest",
    id: `terminal ${folder}`,
    coverage: { prompts: true, allOutput: true },
    daily: true,
    local: { folder, masksResults: true },
  });
  await session.notePrompt(Array.from(args.values(), textOf).join("\n"));
  const verdict = await session.propose(toolset, { tool: tool.name, arguments: args });
  if (verdict.kind === "refuse") return { ok: false, refusal: verdict.refusal };
  if (verdict.kind === "ask") return { ok: false, refusal: verdict.question.refusal };
  if (verdict.kind !== "run") throw new Error("only a call with an idempotency key has an earlier outcome");
  const run = await runManifest(manifest, args);
  await verdict.run.end(run.cutOff ? "unknown" : run.failed ? "error" : "ok", undefined, run.outputHash);
  return accept({ ...run, envelope: session.clean(run.envelope) as JsonObject, results: session.clean(run.results) });
}
