import { absolute, ancestors } from "../commands/context.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { joinWords, quoted, type ShellWord } from "../shell/command.ts";
import { recordBypassFlags } from "./agents.ts";
import { WIPE_BY_NAME } from "./frameworks.ts";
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
import { alsoMatching, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const FOLDER_OPTIONS = ["--prefix", "-C", "--dir", "--cwd"];
const WORKSPACE_OPTIONS = ["-w", "--workspace", "--filter", "-F"];
const VALUED = new Set([...FOLDER_OPTIONS, ...WORKSPACE_OPTIONS, "--registry"]);
const WORKSPACE_PARENTS = ["packages", "apps", "services", "libs", "."];
const MOST_WORKSPACES = 100;
const ON_INSTALL = ["install", "prepare"];

interface Package {
  readonly folder: string;
  readonly name: unknown;
  readonly scripts: Readonly<Record<string, unknown>>;
}

function packageIn(folder: string, { analyser }: Invocation): Package | undefined {
  const text = analyser.textOf(absolute(folder, "package.json"));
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
  const { whole, recorder } = call;
  const split = splitArguments(whole.args, VALUED);
  const start = valuesOf(split, ...FOLDER_OPTIONS).reduce((from, { value }) => absolute(from, value), whole.folder);
  const top = ancestors(start).find((folder) => recorder.context.files.kind(absolute(folder, "package.json"))) ?? start;
  const byYarn = split.operands[0]?.value === "workspace" ? split.operands.slice(1, 2) : [];
  const picked = [...valuesOf(split, ...WORKSPACE_OPTIONS), ...byYarn].map(({ value }) => value);
  const all = hasOption(split, "-r", "--recursive", "--workspaces") || picked.some((one) => /[*!]|\.\.\./.test(one));
  const nearest = packageIn(top, call);
  if (picked.length === 0 && !all) return nearest ? [nearest] : [];
  const below = WORKSPACE_PARENTS.map((parent) => absolute(top, parent)).flatMap((parent) =>
    recorder.context.files.list(parent).map((name) => absolute(parent, name)),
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
      call.analyser.follow({ path, name, folder, language: "shell", text: key === name ? text + tail.join("") : text });
      return key;
    }),
  );
  return followed.includes(name);
}

/** pnpm, Yarn and Bun also run an installed program by its name, with or without `run`. */
function runByName(call: Invocation): void {
  const { command, whole, recorder, use } = call;
  const [word, ...args] = splitArguments(command.args, VALUED, true).operands;
  if (!word || followScript(call, word.value, args)) return;
  // For a script that cannot be read, as in a container, its name is all that there is to go by.
  if (WIPE_BY_NAME[0].test(word.value)) recorder.mark("wipes-database");
  if (whole.name === "npm" || !isInstalledOrCommon(word.value, call)) return;
  use(
    "shell",
    joinWords(
      [word, ...args].map((one) => ({ ...one, value: quoted(one.value), computed: false })),
      " ",
    ),
  );
}

function deno(call: Invocation): void {
  recordBypassFlags(call);
  if (call.operands.slice(0, 2).some((word) => FROM_ELSEWHERE.test(word.value))) call.recorder.mark("unknown-package");
  for (const { value } of call.operands) {
    if (value.startsWith("npm:")) call.recorder.add({ kind: "package", registry: "npm", spec: value.slice(4) });
  }
}

const running = (...names: string[]): ProgramSpec => ({
  operands: ["guess*"],
  judge: (call): void => {
    for (const name of names) followScript(call, name, call.command.args);
  },
});

const BY_NAME: ProgramSpec = {
  options: {
    read: FOLDER_OPTIONS.join(" "),
    text: WORKSPACE_OPTIONS.join(" "),
    fetch: "--registry",
    "no-values": "--env-file",
  },
  operands: ["guess*"],
  judge: runByName,
};

const VERBS: ProgramTable = {
  "add update up upgrade uninstall un remove rm r unlink link ln global": INSTALL,
  "install i in ci": {
    ...INSTALL,
    judge: (call): void => {
      INSTALL.judge?.(call);
      if (call.operands.length === 0 && !hasOption(call, "--ignore-scripts"))
        for (const name of ON_INSTALL) followScript(call, name);
    },
  },
  publish: PUBLISH,
  "unpublish deprecate": WITHDRAW,
  "owner access team org dist-tag": { matching: [[/\b(?:add|rm|set|grant|revoke|public|create|destroy)\b/, "admin"]] },
  "token login adduser": SIGN_IN,
  "config c": CONFIG,
  set: { marks: ["runs-later"] },
  "dlx x": RUN,
  "run run-script rum urn": alsoMatching(BY_NAME, [/^env$/, "prints-environment"]),
  "t tst": running("test"),
  pack: running("pack", "prepare"),
  "view info show search": ASKS_REGISTRY,
  pkg: {
    judge: ({ operands, use }): void => {
      for (const word of operands)
        if (/^scripts\b[^=]*=/.test(word.value)) use("shell", { ...word, value: word.value.replace(/^[^=]*=/, "") });
    },
  },
  "ls list why explain outdated audit version": { options: { fetch: "--registry" } },
};

const manager = (verbs: ProgramTable): ProgramSpec => ({
  ...alsoMatching(BY_NAME, [/(?:^| )--(?:script-shell|node-options=\S*data:)/, "unreadable-code"]),
  verbs: { ...VERBS, ...verbs },
});

const YARN: ProgramSpec = manager({
  exec: {},
  npm: { verbs: VERBS },
  workspace: { judge: ({ apply, command }): void => apply(YARN, { ...command, args: command.args.slice(1) }) },
});

export const NODE_PACKAGES: ProgramTable = {
  npm: manager({ exec: RUN }),
  pnpm: manager({ exec: {} }),
  // `bun test` is Bun's own runner, and no script.
  bun: manager({ exec: {}, "test build": { operands: ["guess*"] } }),
  yarn: YARN,
  "npx pnpx bunx": RUN,
  "npm-run-all run-s run-p": {
    judge: (call): void => {
      for (const { value } of call.operands) followScript(call, value);
    },
  },
  deno: { verbs: { publish: PUBLISH, eval: {} }, judge: deno },
};
