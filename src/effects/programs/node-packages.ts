import { absolute, ancestors } from "../commands/context.ts";
import { splitArguments } from "../shell/arguments.ts";
import { joinWords, quoted, type ShellWord, valuesOf } from "../shell/command.ts";
import { recordBypassFlags, WIPES_DATABASE } from "./conventions.ts";
import {
  ASKS_REGISTRY,
  CONFIG,
  FROM_ELSEWHERE,
  INSTALL,
  isInstalledOrCommon,
  PUBLISH,
  RUN,
  SIGN_IN,
  WITHDRAW,
} from "./packages.ts";
import { alsoMatching, captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const FOLDER_OPTIONS = "--prefix -C --dir --cwd";
const WORKSPACE_OPTIONS = "-w --workspace --filter -F";
const VALUED = `${FOLDER_OPTIONS} ${WORKSPACE_OPTIONS} --registry`;
const WORKSPACE_PARENTS = ["packages", "apps", "services", "libs", "."];
const MOST_WORKSPACES = 100;
const ON_INSTALL = ["install", "prepare"];

interface Package {
  readonly folder: string;
  readonly name: unknown;
  readonly scripts: Readonly<Record<string, unknown>>;
}

function packageIn(folder: string, call: Invocation): Package | undefined {
  const text = call.analyser.scripts.textOf(absolute(folder, "package.json"));
  if (text === undefined) return undefined;
  try {
    const { name, scripts } = JSON.parse(text.trim());
    return { folder, name, scripts: Object(scripts) };
  } catch {
    // The package manager cannot read it either.
    return undefined;
  }
}

/** The packages whose scripts a command runs: the nearest, or the workspaces that it picks. */
function packagesOf(call: Invocation): Package[] {
  const { whole } = call;
  const split = splitArguments(whole.args, VALUED);
  const start = split.values(FOLDER_OPTIONS).reduce(absolute, whole.folder);
  const top = ancestors(start).find((folder) => call.kindOf(`${folder}/package.json`)) ?? start;
  const byYarn = split.operands[0]?.value === "workspace" ? split.operands.slice(1, 2) : [];
  const picked = valuesOf([...split.words(WORKSPACE_OPTIONS), ...byYarn]);
  const all = split.has("-r --recursive --workspaces") || picked.some((one) => /[*!]|\.\.\./.test(one));
  const nearest = packageIn(top, call);
  if (picked.length === 0 && !all) return nearest ? [nearest] : [];
  const below = WORKSPACE_PARENTS.map((parent) => absolute(top, parent)).flatMap((parent) =>
    call.context.files.list(parent).map((name) => absolute(parent, name)),
  );
  const named = picked.map((one) => absolute(top, one));
  const isPicked = ({ name, folder }: Package): boolean =>
    all || named.includes(folder) || picked.some((one) => name === one || String(name).endsWith(`/${one}`));
  const found = [...new Set([...named, ...below])]
    .slice(0, MOST_WORKSPACES)
    .flatMap((folder) => packageIn(folder, call) ?? []);
  const chosen = found.filter(isPicked);
  return chosen.length > 0 || !nearest ? chosen : [nearest];
}

/** Follows a package's script, with those that run before and after it. Says whether there is one. */
function followScript(call: Invocation, name: string, args: readonly ShellWord[] = []): boolean {
  const tail = args.filter(({ value }) => value !== "--").map(({ value }) => ` ${quoted(value)}`);
  const followed = packagesOf(call).flatMap(({ folder, scripts }) =>
    [`pre${name}`, name, `post${name}`].flatMap((key) => {
      const text = scripts[key];
      if (typeof text !== "string") return [];
      const path = absolute(folder, "package.json");
      call.analyser.scripts.follow({
        path,
        name,
        folder,
        language: "shell",
        text: key === name ? text + tail.join("") : text,
      });
      return key;
    }),
  );
  return followed.includes(name);
}

/** pnpm, Yarn and Bun also run an installed program by its name, with or without `run`. */
function runByName(call: Invocation): void {
  const { command, whole } = call;
  const [word, ...args] = splitArguments(command.args, VALUED, true).operands;
  if (!word || followScript(call, word.value, args)) return;
  // For a script that cannot be read, as in a container, its name is all that there is to go by.
  if (WIPES_DATABASE[0].test(word.value)) call.record("wipes-database");
  if (whole.name === "npm" || !isInstalledOrCommon("npm", word.value, call)) return;
  const words = [word, ...args].map((one) => ({ ...one, value: quoted(one.value), computed: false }));
  call.use("shell", joinWords(words, " "));
}

/** `npm create vite` runs the package `create-vite`, and `npm init @acme/app` runs `@acme/create-app`. */
function create(call: Invocation): void {
  const [word] = splitArguments(call.command.args, VALUED, true).operands;
  const [, scope, name = ""] = /^(?:(@[^/@]+)\/?)?(.*)/s.exec(word?.value ?? "") ?? [];
  const value = `${scope ? `${scope}/` : ""}create${/^[^@]/.test(name) ? "-" : ""}${name}`;
  if (word) call.apply(RUN, [{ ...word, value }]);
}

function deno(call: Invocation): void {
  recordBypassFlags(call);
  if (call.operands.slice(0, 2).some((word) => FROM_ELSEWHERE.test(word.value))) call.record("unknown-package");
  for (const spec of valuesOf(captured(call.operands, /^npm:(.*)/s)))
    call.record({ kind: "package", registry: "npm", spec });
}

const running = (...names: string[]): ProgramSpec => ({
  operands: ["guess*"],
  handler: (call): void => {
    for (const name of names) followScript(call, name, call.command.args);
  },
});

const BY_NAME: ProgramSpec = {
  options: { read: FOLDER_OPTIONS, text: WORKSPACE_OPTIONS, fetch: "--registry", "no-values": "--env-file" },
  operands: ["guess*"],
  handler: runByName,
};

const VERBS: ProgramTable = {
  "add update up upgrade uninstall un remove rm r unlink link ln global": INSTALL,
  "install i in ci": {
    ...INSTALL,
    handler: (call): void => {
      INSTALL.handler?.(call);
      if (call.operands.length === 0 && !call.has("--ignore-scripts"))
        for (const name of ON_INSTALL) followScript(call, name);
    },
  },
  publish: PUBLISH,
  "unpublish deprecate": WITHDRAW,
  "owner access team org dist-tag": { matching: [[/\b(?:add|rm|set|grant|revoke|public|create|destroy)\b/, "admin"]] },
  "token login adduser": SIGN_IN,
  "config c": CONFIG,
  set: { facts: ["runs-later"] },
  "dlx x": RUN,
  "create init": { options: { fetch: "--registry" }, handler: create },
  "run run-script rum urn": alsoMatching(BY_NAME, [/^env$/, "prints-environment"]),
  "t tst": running("test"),
  pack: running("pack", "prepare"),
  "view info show search": ASKS_REGISTRY,
  pkg: { handler: (call): void => call.use("shell", captured(call.operands, /^scripts\b[^=]*=(.*)/s)) },
  "ls list why explain outdated audit version": { options: { fetch: "--registry" } },
};

const manager = (verbs: ProgramTable): ProgramSpec => ({
  ...alsoMatching(BY_NAME, [/(?:^| )--(?:script-shell|node-options=\S*data:)/, "unreadable-code"]),
  verbs: { ...VERBS, ...verbs },
});

const YARN: ProgramSpec = manager({
  exec: {},
  npm: { verbs: VERBS },
  set: INSTALL,
  workspace: { handler: (call): void => call.apply(YARN, call.command.args.slice(1)) },
});

export const NODE_PACKAGES: ProgramTable = {
  npm: manager({ exec: RUN }),
  pnpm: manager({ exec: {} }),
  // `bun test` is Bun's own runner, and no script.
  bun: manager({ exec: {}, "test build init": { operands: ["guess*"] } }),
  yarn: YARN,
  "npx pnpx bunx": RUN,
  "npm-run-all run-s run-p": {
    handler: (call): void => {
      for (const { value } of call.operands) followScript(call, value);
    },
  },
  deno: { verbs: { publish: PUBLISH, eval: {} }, handler: deno },
};
