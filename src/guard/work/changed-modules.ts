// With no sandbox, an agent could have a test runner, or a script of the user's, load code that it has just written.
import os from "node:os";
import path from "node:path";
import { type ScriptFacts, scriptFacts } from "../../effects/commands/analyse.ts";
import { type Fact, factsOfKind } from "../../effects/facts.ts";
import { commandLineOf, type SimpleCommand, UNKNOWN } from "../../effects/shell/command.ts";
import { isInterpreter, type ScriptLanguage } from "../../effects/shell/interpreters.ts";
import { textSavedBy } from "../../effects/shell/output.ts";
import { digest } from "../../text/digest.ts";
import { Recent } from "../../text/recent.ts";
import { isWithin } from "../../text/within.ts";
import { setOf } from "../../text/words.ts";
import { blobsAround } from "../../undo/authorship.ts";
import { gitRecordsOrNone } from "../../undo/git.ts";
import { type ProjectHistory, type RecordedCall, shortIdOf } from "../../undo/history.ts";
import { statusOf } from "../../undo/stamps.ts";
import type { KnownSecrets } from "../content/known-secrets.ts";
import { realPath, smallText } from "../paths/resolve.ts";
import { harmsAmong, TEST } from "./module-harm.ts";
import { agentCalls, relativeTo } from "./roots.ts";

interface ModuleLanguage {
  readonly language: ScriptLanguage;
  /** How their names end. */
  readonly endings: readonly string[];
}

/** Task runners whose files the table of programs does not follow keep their commands as plain values. */
const TASK_FILES = [
  "Taskfile.yml",
  "Taskfile.yaml",
  "composer.json",
  "deno.json",
  "tox.ini",
  "pyproject.toml",
  "mise.toml",
];
const LANGUAGES: readonly ModuleLanguage[] = [
  { language: "python", endings: [".py"] },
  { language: "javascript", endings: [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"] },
  { language: "other", endings: [".rb", ".rake", "Rakefile", "Gemfile", ".php", ".pl", ".pm"] },
  { language: "shell", endings: [".bats", ...TASK_FILES] },
];
const TASK_COMMAND = /"((?:\\.|[^"\\\n])*)"(?=[ \t]*(?:[,\]}]|$))|^[ \t]*(?:- +)?(?:[\w-]+ *[:=] *)?([a-z][^\n]*)/gm;

/** Besides interpreters, these load the project's modules. Most other programs only read them. */
const LOADERS = setOf(`npm pnpm yarn npx bunx turbo nx jest vitest mocha ava tap playwright cypress vite next nuxt astro
  webpack rollup eslint nodemon pytest py.test tox nox nose2 coverage behave pip pip3 uv poetry poe pdm hatch pipenv
  uvicorn gunicorn flask celery streamlit alembic django-admin rspec rake rails bundle phpunit pest composer prove bats
  make gmake just task mise`);
/** Tools find their settings and entry points by name. */
const LOADED_BY_NAME =
  /(?:^|[/.])(?:config|setup|index|main|app|server|noxfile|__init__|__main__|sitecustomize)\.\w+$|rc\.\w+$|file$|\.rake$/;
const MOST_MODULES = 1_000;
const MOST_CHARACTERS = 20_000_000;
/** The verdict must still come before the hook's deadline. */
const PARSING_MS = 4_000;
const TOO_LARGE = "is too large or too deeply nested to read";

interface ModuleHarms {
  readonly harms: readonly string[];
  /** The module and those that it may import, with a digest of what they held. */
  readonly files: readonly string[];
  readonly contents: string;
}

/** By relative path. An agent runs its tests far more often than it changes a file. */
const judged = new Recent<ModuleHarms>(2_000);
/** By snapshot and relative path. */
const judgedBefore = new Recent<Promise<readonly string[]>>(200);

const languageOf = (file: string): ModuleLanguage | undefined =>
  LANGUAGES.find(({ endings }) => endings.some((ending) => file.endsWith(ending)));

const loadsModules = ({ name, program }: SimpleCommand): boolean =>
  isInterpreter(name) || LOADERS.has(name) || program.value.includes("/");

type Texts = ReadonlyMap<string, string | undefined>;

/** By relative path, each with the last call that changed it. What was there before, as after a checkout, is left out. */
async function changedModules(history: ProjectHistory, calls: RecordedCall[]): Promise<Map<string, RecordedCall>> {
  const changed = new Map<string, RecordedCall>();
  for (const call of calls)
    for (const file of [...(call.only ?? []), ...call.changes.map((change) => change.path)])
      if (languageOf(file)) changed.set(file, call);
  const [first, now] = [calls[0], history.snapshots.latest?.state];
  const old =
    changed.size > 0 && first && now && (await blobsAround(history, first.before, now).catch(() => false as const));
  // The snapshot may lag behind a file that an editing tool has just written.
  const isAgents = ([file, { only }]: [string, RecordedCall]): boolean =>
    !(old && !only && old.has(`${now.get(file)?.id ?? ""} ${file}`)) &&
    !!statusOf(realPath(path.join(history.root, file)))?.isFile();
  // The thousand files of a pull must not use up the limits before the few that the agent wrote.
  return new Map([...changed].filter(isAgents).sort(([, a], [, b]) => a.changes.length - b.changes.length));
}

/** The modules' texts, as far as the limits allow. One that cannot be read has none. */
function textsOf(files: Iterable<string>, root: string): Texts {
  const texts = new Map<string, string | undefined>();
  let characters = 0;
  for (const file of files) {
    if (texts.size >= MOST_MODULES || characters > MOST_CHARACTERS) break;
    const text = smallText(path.join(root, file));
    characters += text?.length ?? 0;
    texts.set(file, text);
  }
  return texts;
}

/** The modules that the line itself writes, as they will then be. */
function writtenBy(facts: readonly Fact[], root: string): Map<string, string> {
  const texts = new Map<string, string>();
  for (const { access, how, path: written, command } of factsOfKind(facts, "file")) {
    if (access !== "write" || !command || !languageOf(written) || !isWithin(realPath(written), root)) continue;
    const [file, text] = [relativeTo(root, realPath(written)), textSavedBy(command, { temporary: os.tmpdir() })];
    if (text !== UNKNOWN)
      texts.set(file, how === "replace" ? text : `${texts.get(file) ?? smallText(written) ?? ""}\n${text}`);
  }
  return texts;
}

function harmsIn(file: string, read: (file: string) => string | undefined, secrets: KnownSecrets): string[] {
  const text = read(file);
  if (text === undefined) return [TOO_LARGE];
  const readImport = (one: string): string | undefined =>
    read(path.posix.join(path.posix.dirname(file), one)) ?? read(one);
  const ofTask = ([, quoted, bare]: RegExpMatchArray): ScriptFacts =>
    scriptFacts(bare ?? quoted?.replace(/\\(.)/g, "$1") ?? "");
  const scripts = TASK_FILES.includes(path.basename(file))
    ? Array.from(text.matchAll(TASK_COMMAND), ofTask)
    : [scriptFacts(text, languageOf(file)?.language, readImport)];
  const facts = scripts.flatMap((script) => script.facts);
  const harms = harmsAmong(facts, file, text, secrets);
  return scripts.some(({ fault }) => fault === "too-large") ? [...harms, TOO_LARGE] : harms;
}

/** The harms of each module. Those for which there is no time are left out, and are read at the next call. */
function harmsOf(texts: Texts, secrets: KnownSecrets, deadline: number): Map<string, readonly string[]> {
  const contentsOf = (files: readonly string[]): string => digest(JSON.stringify(files.map((one) => texts.get(one))));
  const found = new Map<string, readonly string[]>();
  for (const file of texts.keys()) {
    const known = judged.get(file);
    if (known && known.contents === contentsOf(known.files)) found.set(file, known.harms);
    else if (performance.now() < deadline) {
      const files: string[] = [];
      const read = (one: string): string | undefined => {
        files.push(one);
        return texts.get(one);
      };
      const harms = harmsIn(file, read, secrets);
      judged.set(file, { harms, files, contents: contentsOf(files) });
      found.set(file, harms);
    }
  }
  return found;
}

/** What a module did before any agent changed it is its author's choice. */
function harmsBefore(
  file: string,
  { store }: ProjectHistory,
  snapshot: string,
  secrets: KnownSecrets,
): Promise<readonly string[]> {
  return judgedBefore.obtain(`${snapshot} ${file}`, async () => {
    const text = await store.textOf(snapshot, file).catch(() => "");
    return harmsIn(file, (one) => (one === file ? text : undefined), secrets).filter((harm) => harm !== TOO_LARGE);
  });
}

/** A script that nothing imports or names is judged when it is run. `nearby` is the line itself, and the other changed modules. */
async function mayBeLoaded(file: string, nearby: readonly string[], { root, store }: ProjectHistory): Promise<boolean> {
  const { language, endings = [] } = languageOf(file) ?? {};
  if (language === "shell" || TEST.test(file) || LOADED_BY_NAME.test(file)) return true;
  const stem = path.parse(file).name.replace(/\W/g, ".");
  const mention = `(import|require|from|include|use|node|python).*${stem}|^ *${stem},?$`;
  if (nearby.some((text) => new RegExp(mention, "m").test(text))) return true;
  const sources = [...endings, "package.json", "Makefile"].map((ending) => `*${ending}`);
  const search = ["grep", "--untracked", "-lE", mention, "--", ...sources, `:(exclude,literal)${file}`];
  return (await gitRecordsOrNone(store.standInFor(root), search)).length > 0;
}

/** The harm that a line may do by loading modules and tests that an agent has changed, by file, as phrases that follow "it". */
export async function harmInChangedModules(
  facts: readonly Fact[],
  history: ProjectHistory,
  session: string,
  secrets: KnownSecrets,
): Promise<[file: string, harm: string][]> {
  const runs = factsOfKind(facts, "run").flatMap(({ command, inContainer }) =>
    command && !inContainer ? command : [],
  );
  const loaders = [...new Set(runs)].filter(loadsModules).map(commandLineOf);
  if (loaders.length === 0) return [];
  const calls = agentCalls(history, session);
  const first = calls[0]?.before ?? history.snapshots.latest?.name ?? "";
  const changed = await changedModules(history, calls);
  const [stored, written] = [textsOf(changed.keys(), history.root), writtenBy(facts, history.root)];
  const texts = new Map([...stored, ...written]);
  const deadline = performance.now() + PARSING_MS;
  // The line may load a module before it writes it anew, so both versions count.
  const [before, after] = [harmsOf(stored, secrets, deadline), harmsOf(texts, secrets, deadline)];
  const found = new Map<string, string>();
  for (const [file, own] of after) {
    const all = [...new Set([...(before.get(file) ?? []), ...own])];
    const authors = all.length > 0 ? await harmsBefore(file, history, first, secrets) : [];
    const harms = all.filter((harm) => !authors.includes(harm));
    if (harms.length === 0) continue;
    const others = [...texts].flatMap(([other, text = ""]) => (other === file ? [] : text));
    if (await mayBeLoaded(file, [...loaders, ...others], history))
      found.set(JSON.stringify(file), harms.join(", and "));
  }
  // A yes holds for the files of one call, so later padding asks again.
  for (const file of [...changed.keys(), ...written.keys()].filter(
    (one) => !after.has(one) || (changed.has(one) && !before.has(one)),
  )) {
    const call = written.has(file) ? undefined : changed.get(file);
    const source = call && `the files of call ${shortIdOf(call.id)} (${JSON.stringify(call.summary.slice(0, 60))})`;
    found.set(source ?? JSON.stringify(file), "could not all be read in time");
  }
  return [...found];
}
