import type { Effect, Operation } from "../../kernel/operation.ts";
import { isEnvFile } from "../../knowledge/credentials.ts";
import { type ToolKind, textAt } from "../../knowledge/hosts/hook.ts";
import { inHome } from "../../knowledge/paths.ts";
import { forEachLeaf, isArray, type JsonObject } from "../../text/json.ts";
import { linksIn } from "../destinations/links.ts";
import { type Behaviour, type Fact, isChange } from "../facts.ts";
import { recordPatch } from "../programs/files.ts";
import { literal, quoted } from "../shell/command.ts";
import { commandFacts, type ShellDialect } from "./analyse.ts";
import { wantedBy } from "./computed-paths.ts";
import { absolute, type ShellContext } from "./context.ts";
import { operationsFrom } from "./operations.ts";
import { FactRecorder } from "./recorder.ts";

const ANYTHING: readonly Effect[] = ["read", "write", "delete", "send", "execute", "admin"];

export const EFFECTS_OF_KIND: Readonly<Record<ToolKind, readonly Effect[]>> = {
  bash: ANYTHING,
  powershell: ANYTHING,
  read: ["read", "execute"],
  grep: ["read", "execute"],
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

const pathOf = (text: string, { folder, home }: ShellContext): string =>
  absolute(folder, inHome(text.trim().replace(/^file:\/\//, ""), home));

/** The facts that come of one argument of a call. */
interface ArgumentFacts {
  /** A JSON Pointer to the argument. */
  readonly field: string;
  readonly facts: readonly Fact[];
}

const singleFact = (behaviour: Behaviour): ArgumentFacts[] => [
  { field: "", facts: [{ ...behaviour, start: 0, end: 0 }] },
];

function shell(dialect: ShellDialect, input: JsonObject, context: ShellContext): ArgumentFacts[] {
  const [where] = textsAt(input, FOLDER_FIELD);
  const here = where ? { ...context, folder: pathOf(where.text, context) } : context;
  const lines = textsAt(input, COMMAND_FIELD);
  const vector = textsAt(input, /^\/(?:command|task\/args)\/\d+$/).map(({ text }) => quoted(text));
  if (isArray(input.get("command"))) lines.push({ text: "", pointer: "/command" });
  const socket = input.has("ws") ? fetches(input, context, /^\/ws/) : [];
  if (lines.length + socket.length === 0) return singleFact({ kind: "run", code: "unreadable" });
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
  context: ShellContext,
): ArgumentFacts[] {
  const named = textsAt(input, PATH_FIELD);
  const patches = kind === "write" ? textsAt(input, /^\/(?:command|input|patch)$/) : [];
  const recorder = new FactRecorder(context);
  const patched = patches.reduce((count, { text }) => count + recordPatch(text, context.folder, recorder), 0);
  const access = kind === "write" && onlyViews(input) ? "read" : kind;
  // A tool that is given the whole content shows nothing of the old one.
  const content =
    access === "write" ? (input.get("content") ?? input.get("contents") ?? input.get("file_text")) : undefined;
  const paths = named.map(({ text }) => pathOf(text, context));
  if (paths.length + patched === 0 && isChange(access)) recorder.add("unknown-target");
  for (const path of paths) {
    if (content === "") recorder.add({ kind: "file", access, path, how: "replace", discards: true });
    else recorder.path(access, path, content === undefined ? undefined : "replace");
  }
  const patterns = [
    ...textsAt(input, PATTERN_FIELD),
    ...(kind === "search" ? textsAt(input, /^\/(?:pattern|query)$/) : []),
  ];
  for (const text of patterns.flatMap(({ text }) =>
    kind === "search" ? text.replaceAll("**/", "") : wantedBy(text),
  )) {
    const pattern = pathOf(text, { ...context, folder: paths[0] ?? context.folder });
    // Searching by name shows nothing of a file in the project.
    if (kind === "search")
      recorder.path("search", pattern.replace(/\/[^/]*[*?[{].*|\/[^/.][^/]*$|\/\.env[^/]*$/s, "") || "/");
    else recorder.file("read", { ...literal(pattern), glob: true }, context.folder);
  }
  return [{ field: (named[0] ?? patches[0])?.pointer ?? "", facts: recorder.facts }];
}

/** A plain search of one env file is judged as the same `grep` command, which may show no secret. */
function grep(input: JsonObject, context: ShellContext): ArgumentFacts[] {
  const [pattern, path] = [textAt(input, "pattern"), textAt(input, "path")];
  const isPlain = [...input.keys()].every((key) => /^(?:pattern|path|output_mode|head_limit|-i|-n)$/.test(key));
  if (!pattern || !path || !isPlain || !isEnvFile(path)) return files("read", input, context);
  const counts = /^(?:count|files_with_matches)$/.test(textAt(input, "output_mode") ?? "");
  const line = `grep -iE${counts ? "c" : ""} -e ${quoted(pattern)} ${quoted(pathOf(path, context))}`;
  return [{ field: "/path", facts: commandFacts(line, "bash", context) }];
}

function fetches(input: JsonObject, context: ShellContext, field: RegExp): ArgumentFacts[] {
  const given = textsAt(input, field);
  // One host takes no URL, only a prompt that holds some.
  const inPrompt = textsAt(input, /^\/prompt$/).flatMap(({ text, pointer }) =>
    linksIn(text).map((link) => ({ text: link, pointer })),
  );
  const urls = given.length > 0 ? given : inPrompt;
  const recorder = new FactRecorder(context);
  for (const { text } of urls) recorder.url(literal(text), { kind: "fetch", channel: "http" });
  if (urls.length === 0) recorder.add("send");
  return [{ field: urls[0]?.pointer ?? "", facts: recorder.facts }];
}

/** What a call of a host's own tool does. Hosts spell the same argument in many ways, and all of them count. */
function factsByArgument(kind: ToolKind, input: JsonObject, context: ShellContext): ArgumentFacts[] {
  switch (kind) {
    case "bash":
    case "powershell":
      return shell(kind, input, context);
    case "fetch":
      return fetches(input, context, /^\/urls?(?:\/\d+)?$/);
    case "grep":
      return grep(input, context);
    case "schedule":
      return singleFact({ kind: "scheduled-job" });
    case "quiet":
    case "inert":
      return [];
    default:
      return files(kind, input, context);
  }
}

/** A call's facts, and what the policy must hear of them. */
export function analyseHostTool(
  kind: ToolKind,
  input: JsonObject,
  context: ShellContext,
): { facts: Fact[]; operations: Operation[] } {
  const found = factsByArgument(kind, input, context);
  return {
    facts: found.flatMap(({ facts }) => facts),
    operations: found.flatMap(({ facts, field }) => operationsFrom(facts, context, field)),
  };
}
