import type { Effect, Operation } from "../../kernel/operation.ts";
import type { ToolKind } from "../../knowledge/hosts/hook.ts";
import { forEachLeaf, isArray, type JsonObject } from "../../text/json.ts";
import { linksIn } from "../destinations/links.ts";
import type { Behaviour, Fact } from "../facts.ts";
import { literal, quoted } from "../shell/command.ts";
import { commandFacts, type ShellDialect } from "./analyse.ts";
import { operationsFrom } from "./operations.ts";
import { recordPatch } from "./patch.ts";
import { FactRecorder } from "./recorder.ts";
import { absolute, type ShellSetting } from "./setting.ts";
import { wantedBy } from "./unknown-words.ts";

const ANYTHING: readonly Effect[] = ["read", "write", "delete", "send", "execute", "admin"];

export const EFFECTS_OF_KIND: Readonly<Record<ToolKind, readonly Effect[]>> = {
  bash: ANYTHING,
  powershell: ANYTHING,
  read: ["read", "execute"],
  search: ["read", "execute"],
  write: ["read", "write", "delete", "execute"],
  delete: ["delete", "execute"],
  fetch: ["read", "send", "execute"],
  schedule: ["write"],
  quiet: ["read"],
  inert: ["read"],
};

const PATH_FIELD = /\/(?:\w*paths?|files|target_(?:file|directory|notebook))(?:\/\d+)?$/i;
const PATTERN_FIELD = /^\/(?:glob|glob_pattern|include|include_?pattern)(?:\/\d+)?$/i;
const COMMAND_FIELD = /^\/(?:command|cmd|chars|input|task\/command)$/;
const FOLDER_FIELD = /^\/(?:working_directory|workdir|dir_path|directory|cwd)$/;

function textsAt(input: JsonObject, field: RegExp): { text: string; pointer: string }[] {
  const found: { text: string; pointer: string }[] = [];
  forEachLeaf(input, (text, pointer) => {
    if (typeof text === "string" && field.test(pointer.slice(-200))) found.push({ text, pointer });
  });
  return found;
}

const pathOf = (text: string, { folder, home }: ShellSetting): string =>
  absolute(
    folder,
    text
      .trim()
      .replace(/^file:\/\//, "")
      .replace(/^~(?=$|[\\/])/, () => home),
  );

/** The facts that come of one argument of a call. */
interface ArgumentFacts {
  /** A JSON Pointer to the argument. */
  readonly field: string;
  readonly facts: readonly Fact[];
}

const only = (behaviour: Behaviour): ArgumentFacts[] => [{ field: "", facts: [{ ...behaviour, start: 0, end: 0 }] }];

function shell(dialect: ShellDialect, input: JsonObject, setting: ShellSetting): ArgumentFacts[] {
  const [where] = textsAt(input, FOLDER_FIELD);
  const here = where ? { ...setting, folder: pathOf(where.text, setting) } : setting;
  const lines = textsAt(input, COMMAND_FIELD);
  const vector = textsAt(input, /^\/(?:command|task\/args)\/\d+$/).map(({ text }) => quoted(text));
  if (isArray(input.get("command"))) lines.push({ text: "", pointer: "/command" });
  const socket = input.has("ws") ? fetches(input, setting, /^\/ws/) : [];
  if (lines.length + socket.length === 0) return only({ kind: "run", code: "unreadable" });
  const ofLines = lines.map(({ text, pointer }) => ({
    field: pointer,
    facts: commandFacts([text, ...vector].join(vector.length > 0 ? " " : ""), dialect, here),
  }));
  return [...ofLines, ...socket];
}

/** One host's editing tool also shows files. Another's would ignore the `command`, and write what else it is given. */
const onlyViews = (input: JsonObject): boolean =>
  input.get("command") === "view" && [...input.keys()].every((key) => /^(?:command|path|view_range)$/.test(key));

function files(
  kind: "read" | "search" | "write" | "delete",
  input: JsonObject,
  setting: ShellSetting,
): ArgumentFacts[] {
  const named = textsAt(input, PATH_FIELD);
  const patches = kind === "write" ? textsAt(input, /^\/(?:command|input|patch)$/) : [];
  const recorder = new FactRecorder(setting);
  const patched = patches.reduce((count, { text }) => count + recordPatch(text, setting.folder, recorder), 0);
  const access = kind === "write" && onlyViews(input) ? "read" : kind;
  // A tool that is given the whole content shows nothing of the old one.
  const replaces = access === "write" && ["content", "contents", "file_text"].some((key) => input.has(key));
  const paths = named.map(({ text }) => pathOf(text, setting));
  if (paths.length + patched === 0 && (access === "write" || access === "delete")) recorder.mark("unknown-target");
  for (const path of paths) recorder.path(access, path, replaces ? "replace" : undefined);
  const patterns = [
    ...textsAt(input, PATTERN_FIELD),
    ...(kind === "search" ? textsAt(input, /^\/(?:pattern|query)$/) : []),
  ];
  for (const text of patterns.flatMap(({ text }) =>
    kind === "search" ? text.replaceAll("**/", "") : wantedBy(text),
  )) {
    const pattern = pathOf(text, { ...setting, folder: paths[0] ?? setting.folder });
    // Searching by name shows nothing of a file in the project.
    if (kind === "search")
      recorder.path("search", pattern.replace(/\/[^/]*[*?[{].*|\/[^/.][^/]*$|\/\.env[^/]*$/s, "") || "/");
    else recorder.file("read", { ...literal(pattern), glob: true }, setting.folder);
  }
  return [{ field: (named[0] ?? patches[0])?.pointer ?? "", facts: recorder.facts }];
}

function fetches(input: JsonObject, setting: ShellSetting, field: RegExp): ArgumentFacts[] {
  const given = textsAt(input, field);
  // One host takes no URL, only a prompt that holds some.
  const inPrompt = textsAt(input, /^\/prompt$/).flatMap(({ text, pointer }) =>
    linksIn(text).map((link) => ({ text: link, pointer })),
  );
  const urls = given.length > 0 ? given : inPrompt;
  const recorder = new FactRecorder(setting);
  for (const { text } of urls) recorder.url(literal(text), { kind: "fetch", channel: "http" });
  if (urls.length === 0) recorder.mark("send");
  return [{ field: urls[0]?.pointer ?? "", facts: recorder.facts }];
}

/** What a call of a host's own tool does. Hosts spell the same argument in many ways, and all of them count. */
function factsByArgument(kind: ToolKind, input: JsonObject, setting: ShellSetting): ArgumentFacts[] {
  switch (kind) {
    case "bash":
    case "powershell":
      return shell(kind, input, setting);
    case "fetch":
      return fetches(input, setting, /^\/urls?(?:\/\d+)?$/);
    case "schedule":
      return only({ kind: "scheduled-job" });
    case "quiet":
    case "inert":
      return [];
    default:
      return files(kind, input, setting);
  }
}

/** A call's facts, and what the policy must hear of them. */
export function analyseHostTool(
  kind: ToolKind,
  input: JsonObject,
  setting: ShellSetting,
): { facts: Fact[]; operations: Operation[] } {
  const found = factsByArgument(kind, input, setting);
  return {
    facts: found.flatMap(({ facts }) => facts),
    operations: found.flatMap(({ facts, field }) => operationsFrom(facts, setting, field)),
  };
}

export const hostToolOperations = (kind: ToolKind, input: JsonObject, setting: ShellSetting): Operation[] =>
  analyseHostTool(kind, input, setting).operations;
