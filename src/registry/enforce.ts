import path from "node:path";
import { userConfigFile } from "../config/locations.ts";
import { EFFECTS, type Effect } from "../kernel/operation.ts";
import { Failure } from "../text/failure.ts";
import { isArray, type Json, type JsonObject, member } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { describeChange } from "./change.ts";
import { changeBetween, type Entry, pin } from "./entry.ts";
import { LOCK_NAME, readLock } from "./file.ts";
import { behindProxy, fills, type Target } from "./launch.ts";
import { redactedLaunch } from "./redact.ts";

interface LockedTool {
  readonly effects: readonly Effect[];
  /** How a live definition differs from the locked one, for a person to read; empty if it does not. */
  changeIn(definition: JsonObject): string;
}

export interface LockedServer {
  readonly file: string;
  /** Why this server must not start: the lock does not know it, or knows it with another command. */
  readonly drift?: string;
  /** Whether it holds this very command or address, or nothing of the server at all. */
  readonly launch?: "locked" | "unknown" | undefined;
  /** By name. Empty when the server was locked without its tool list. */
  readonly tools: ReadonlyMap<string, LockedTool>;
  /** How live instructions differ from the locked ones; empty if they do not, or if no tool list was locked. */
  changeInInstructions(instructions: string | undefined): string;
}

const stringsIn = (json: Json | undefined): string[] =>
  isArray(json) ? json.filter((item) => typeof item === "string") : [];

const wordsOf = ({ argv = [], url }: Target): readonly string[] =>
  argv.length > 0 || url === undefined ? argv : [url];

function lockedWords({ content }: Entry): readonly string[] {
  const url = content.get("url");
  return wordsOf(behindProxy({ argv: stringsIn(content.get("argv")), url: typeof url === "string" ? url : undefined }));
}

function launches(entry: Entry, live: readonly string[]): boolean {
  const locked = lockedWords(entry);
  // A variable in a locked word can have kept it from looking like the credential that the live one shows.
  const forms = [redactedLaunch(live), live];
  return locked.length === live.length && locked.every((word, at) => forms.some((form) => fills(word, form[at] ?? "")));
}

function lockedTool(entry: Entry, file: string): LockedTool {
  const written = entry.content.get("effects");
  const effects = EFFECTS.filter((effect) => stringsIn(written).includes(effect));
  if (effects.length === 0 || !isArray(written) || effects.length !== written.length)
    throw new Failure(`${file}: the effects of ${inert(entry.id, 100)} must be some of ${EFFECTS.join(", ")}`);
  return {
    effects,
    changeIn: (definition) => changeBetween(entry, pin({ ...Object.fromEntries(entry.content), definition })),
  };
}

/**
 * What the lock in `folder` says about a server that is about to start, or `undefined` if there is no lock.
 * A server whose name the lock does not hold is recognised by its command.
 */
export function lockedServer(folder: string, server: Target & { readonly name: string }): LockedServer | undefined {
  const file = path.join(folder, LOCK_NAME);
  const entries = readLock(file)?.entries;
  if (!entries) return undefined;
  const live = wordsOf(server);
  const servers = entries.filter(({ kind }) => kind === "server");
  const toolsOf = (name: string): Entry[] =>
    entries.filter(({ kind, content }) => kind === "tool" && content.get("server") === name);
  const named = servers.filter(({ id }) => id === server.name);
  const known = named.length > 0 || toolsOf(server.name).length > 0;
  const match = (known ? named : servers).find((entry) => launches(entry, live));
  const name = match?.id ?? server.name;

  let fault: string | undefined;
  if (!match && named[0])
    fault = `its command is not the locked one: ${describeChange(lockedWords(named[0]), redactedLaunch(live))}`;
  else if (!match && !known) fault = "it is not in the lock";
  const relock = folder === path.dirname(userConfigFile()) ? "init" : "lock";
  const drift =
    fault &&
    `${file} does not allow the server ${inert(server.name, 100)}, because ${fault}. If that is wanted, run \`toolfence ${relock}\`.`;

  const tools = new Map(
    toolsOf(name).map((entry) => [String(member(entry.content, "definition", "name")), lockedTool(entry, file)]),
  );
  const instructions = entries.find(({ kind, id }) => kind === "instructions" && id === name) ?? pin({});
  const changeInInstructions = (text: string | undefined): string =>
    tools.size === 0 ? "" : changeBetween(instructions, pin({ text: text || undefined }));
  return { file, drift, launch: match ? "locked" : known ? undefined : "unknown", tools, changeInInstructions };
}
