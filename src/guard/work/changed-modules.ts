// With no sandbox, an agent could have a test runner, or a script of the user's, load code that it has just written.
import os from "node:os";
import path from "node:path";
import { scriptFacts } from "../../effects/commands/analyse.ts";
import { type Fact, factsOfKind } from "../../effects/facts.ts";
import { commandLineOf, type SimpleCommand, UNKNOWN } from "../../effects/shell/command.ts";
import { isInterpreter, type ScriptLanguage } from "../../effects/shell/interpreters.ts";
import { textWrittenBy } from "../../effects/shell/output.ts";
import { digest } from "../../text/digest.ts";
import { Recent } from "../../text/recent.ts";
import { isWithin } from "../../text/within.ts";
import { setOf } from "../../text/words.ts";
import { gitRecordsOrNone } from "../../undo/git.ts";
import type { ProjectHistory } from "../../undo/history.ts";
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
const MOST_MODULES = 100;
const LARGEST_MODULE = 200_000;
/** About a second of parsing. */
const MOST_CHARACTERS = 500_000;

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

const loadersAmong = (facts: readonly Fact[]): SimpleCommand[] =>
  [
    ...new Set(
      factsOfKind(facts, "run").flatMap(({ command, inContainer }) => (command && !inContainer ? command : [])),
    ),
  ].filter(loadsModules);

/** The texts of the changed modules as they will be when the line has written its own, by relative path. */
function changedModules(facts: readonly Fact[], history: ProjectHistory, session: string): Map<string, string> {
  const { root } = history;
  // A checkout changes hundreds of files, and must not push out the few that the agent wrote.
  const changed = agentCalls(history, session)
    .map(({ changes, only = [] }) => [...only, ...changes.map((change) => change.path)])
    .reverse()
    .sort((a, b) => a.length - b.length);
  const files = [...new Set(changed.flat())].filter(languageOf).slice(0, MOST_MODULES);
  const texts = new Map(files.map((file) => [file, smallText(path.join(root, file), LARGEST_MODULE) ?? ""]));
  for (const { access, how, path: written, command } of factsOfKind(facts, "file")) {
    if (access !== "write" || !command || !languageOf(written) || !isWithin(realPath(written), root)) continue;
    const printing = command.name === "tee" ? { ...command, name: "cat", args: [] } : command;
    const [file, text] = [relativeTo(root, realPath(written)), textWrittenBy(printing, { temporary: os.tmpdir() })];
    if (text !== UNKNOWN) texts.set(file, how === "replace" ? text : `${texts.get(file) ?? ""}\n${text}`);
  }
  return texts;
}

function factsOfModule(file: string, read: (file: string) => string | undefined): readonly Fact[] {
  const text = read(file) ?? "";
  if (TASK_FILES.includes(path.basename(file))) {
    const commands = Array.from(
      text.matchAll(TASK_COMMAND),
      ([, quoted, bare]) => bare ?? quoted?.replace(/\\(.)/g, "$1"),
    );
    return commands.flatMap((command) => scriptFacts(command ?? "").facts);
  }
  const readImport = (one: string): string | undefined =>
    read(path.posix.join(path.posix.dirname(file), one)) ?? read(one);
  return scriptFacts(text, languageOf(file)?.language, readImport).facts;
}

/** The harms of each module. Those past the limit are left to the next call. */
function* harmsOf(modules: ReadonlyMap<string, string>, secrets: KnownSecrets): Generator<[string, readonly string[]]> {
  const contentsOf = (files: readonly string[]): string => digest(JSON.stringify(files.map((one) => modules.get(one))));
  let parsed = 0;
  for (const file of modules.keys()) {
    const known = judged.get(file);
    if (known && known.contents === contentsOf(known.files)) yield [file, known.harms];
    else if (parsed < MOST_CHARACTERS) {
      const files: string[] = [];
      const facts = factsOfModule(file, (one) => {
        files.push(one);
        parsed += modules.get(one)?.length ?? 0;
        return modules.get(one);
      });
      const harms = harmsAmong(facts, file, modules.get(file) ?? "", secrets);
      judged.set(file, { harms, files, contents: contentsOf(files) });
      yield [file, harms];
    }
  }
}

/** What a module did before any agent changed it is its author's choice. */
function harmsBefore(
  file: string,
  history: ProjectHistory,
  session: string,
  secrets: KnownSecrets,
): Promise<readonly string[]> {
  const snapshot = agentCalls(history, session)[0]?.before ?? history.snapshots.latest?.name ?? "";
  return judgedBefore.obtain(`${snapshot} ${file}`, async () => {
    const text = await history.store.textOf(snapshot, file).catch(() => "");
    const facts = factsOfModule(file, (one) => (one === file ? text.slice(0, LARGEST_MODULE) : undefined));
    return harmsAmong(facts, file, text, secrets);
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
  const loaders = loadersAmong(facts);
  if (loaders.length === 0) return [];
  const modules = changedModules(facts, history, session);
  const found: [string, string][] = [];
  for (const [file, all] of harmsOf(modules, secrets)) {
    const before = all.length > 0 ? await harmsBefore(file, history, session, secrets) : [];
    const harms = all.filter((harm) => !before.includes(harm));
    if (harms.length === 0) continue;
    const nearby = [
      ...loaders.map(commandLineOf),
      ...[...modules].flatMap(([other, text]) => (other === file ? [] : text)),
    ];
    if (await mayBeLoaded(file, nearby, history)) found.push([JSON.stringify(file), harms.join(", and ")]);
  }
  return found;
}
