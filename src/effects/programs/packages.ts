import { PACKAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { setOf } from "../../text/words.ts";
import {
  alsoMatching,
  type Invocation,
  isDryRun,
  type ProgramSpec,
  type ProgramTable,
} from "../commands/program-spec.ts";
import { absolute, ancestors } from "../commands/setting.ts";
import type { Registry } from "../facts.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord } from "../shell/command.ts";
import { NPX_VALUED, UV_VALUED } from "../shell/wrappers.ts";
import { recordBypassFlags, TOOLFENCE } from "./agents.ts";

/** Development tools that are commonly run straight from a registry. */
const COMMON_TOOLS =
  setOf(`tsc typescript tsx ts-node eslint prettier biome @biomejs/biome oxlint stylelint vitest jest mocha
  ava c8 nyc playwright @playwright/test cypress vite next nuxt nuxi astro svelte-check vue-tsc ng @angular/cli expo webpack
  rollup esbuild tsup turbo nx lerna prisma drizzle-kit knex tailwindcss postcss storybook shadcn serve http-server nodemon
  concurrently rimraf cross-env knip depcheck madge npm-check-updates markdownlint markdownlint-cli markdownlint-cli2 cspell
  husky lint-staged changeset typedoc wrangler vercel netlify create-vite create-next-app create-react-app pnpm yarn npm
  license-checker openapi-typescript publint size-limit sort-package-json npm-run-all wait-on kill-port lighthouse svgo sass
  parcel electron react-native expo-doctor eas-cli cap sv remix react-router gatsby docusaurus nest @nestjs/cli typeorm
  sequelize-cli supabase hardhat graphql-codegen commitlint create-expo-app create-vue create-astro shadcn-ui tsc-alias
  toolfence ruff black isort flake8 pylint mypy pyright pytest tox nox pre-commit poetry build twine mkdocs`);

const FROM_ELSEWHERE = /^(?:[@\w./-]+ ?@ ?)?(?:[a-z+]+:\/\/|git@|(?:github|gitlab|bitbucket|gist):)/i;
const INDEXES = "--registry -i --index-url --extra-index-url --index --default-index -f --find-links --source --git";

export const comesFromElsewhere = ({ value }: ShellWord): boolean =>
  FROM_ELSEWHERE.test(value) &&
  !(value.startsWith("https:") && PACKAGE_REGISTRIES.includes(URL.parse(value)?.host ?? ""));

/** Installing runs a package's own scripts, so one from outside the usual registry is download-and-run. */
function install(call: Invocation): void {
  const node = /^(?:npm|pnpm|yarn|bun)$/.test(call.whole.name);
  // To npm, `owner/name` is a repository.
  const isRepository = ({ value }: ShellWord): boolean =>
    /^\w[\w-]*\/[\w.-]+(?:#.*)?$/.test(value) &&
    !call.recorder.setting.files.kind(absolute(call.command.folder, value));
  if (node && call.operands.some(isRepository)) call.recorder.mark("unknown-package");
  const sources = [...call.operands, ...call.options.map(({ value }) => value)];
  for (const word of sources) {
    if (comesFromElsewhere(word)) call.recorder.mark("unknown-package");
    if (/^toolfence(?:@|$)/.test(word.value)) call.recorder.mark("controls-guard");
  }
}

const RUNNER_OPTIONS = { npm: setOf(`${NPX_VALUED} -c --call`), pypi: setOf(`${UV_VALUED} --directory`) };

function isAtHand(spec: string, { command, recorder }: Invocation): boolean {
  const isInstalledIn = (folder: string): boolean =>
    [`.bin/${spec}`, `${spec}/package.json`].some((path) =>
      recorder.setting.files.kind(absolute(folder, `node_modules/${path}`)),
    );
  return (
    COMMON_TOOLS.has(spec.replace(/(?<=.)(?:@|==)[\w.^~-]*$/, "")) || ancestors(command.folder).some(isInstalledIn)
  );
}

/** For `npx` and its like, which run a package that they may first have to fetch. `uv run` fetches only what `--with` names. */
const runner = (registry: Exclude<Registry, "image">, runsPackage = true): ProgramSpec => ({
  judge: (call): void => {
    const split = splitArguments(call.command.args, RUNNER_OPTIONS[registry], true);
    const values = (...names: string[]): string[] => valuesOf(split, ...names).map(({ value }) => value);
    if (hasOption(split, "--no", "--no-install", "--offline")) return;
    const named = registry === "npm" ? values("-p", "--package") : values("--from", "--spec");
    const first = split.operands.slice(0, named.length === 0 && runsPackage ? 1 : 0).map(({ value }) => value);
    const specs = [...named, ...first, ...(registry === "pypi" ? values("--with", "-w") : [])];
    const [index] = values("--registry", "--index", "--index-url", "-i", "--extra-index-url", "--default-index");
    const prefersLocal = /^(?:npx|bunx|npm)$/.test(call.whole.name) && !hasOption(split, "-y", "--yes");
    for (const spec of specs) call.recorder.add({ kind: "package", registry, spec, index, prefersLocal });
    // `--with` installs a library, as `pip install` would.
    const isKnownPackage = (spec: string): boolean =>
      runsPackage ? isAtHand(spec, call) : !comesFromElsewhere(literal(spec));
    if (!specs.every(isKnownPackage) || (index && comesFromElsewhere(literal(index))))
      call.recorder.mark("unknown-package");
    if (split.operands[0]?.value === "-") call.recorder.mark("obeys-input");
  },
});

function deno(call: Invocation): void {
  recordBypassFlags(call);
  if (call.operands.slice(0, 2).some((word) => FROM_ELSEWHERE.test(word.value))) call.recorder.mark("unknown-package");
  for (const { value } of call.operands) {
    if (value.startsWith("npm:")) call.recorder.add({ kind: "package", registry: "npm", spec: value.slice(4) });
  }
}

/** A debugger has a shell escape, and can read another process's memory. */
function debug(call: Invocation): void {
  if (hasOption(call, "--pid") || call.command.args.some(({ value }) => value === "-p"))
    call.recorder.mark("credentials");
  for (const word of valuesOf(call, "-ex", "-iex", "-o", "--eval-command", "--one-line")) {
    const [, line] = /^\s*(?:!|(?:platform )?shell )(.*)/s.exec(word.value) ?? [];
    if (line) call.use("shell", { ...word, value: line });
    else if (/^\s*(?:py|script|pipe|\|)|\bsystem\b/.test(word.value)) call.recorder.mark("unreadable-code");
    else if (/^\s*show env/.test(word.value)) call.recorder.mark("credentials");
  }
}

const INSTALL: ProgramSpec = { options: { text: INDEXES, write: "--prefix --target --root" }, judge: install };
const PUBLISH: ProgramSpec = {
  judge: (call): void => {
    if (!isDryRun(call)) call.recorder.mark("publishes");
  },
};
const WITHDRAW: ProgramSpec = { marks: ["destructive"] };
const SIGN_IN: ProgramSpec = { marks: ["credentials"] };
const RUN = runner("npm");
const RUN_PYTHON = runner("pypi");
const CONFIG: ProgramSpec = {
  matching: [
    [/auth|token|password|http-basic/i, "credentials"],
    [/^(?:--?\w+ )*(?:set|edit)\b.*(?:registry|index|shell|proxy|script|node-options|prefix)/i, "runs-later"],
  ],
};
const PRINTING_CONFIG = alsoMatching(CONFIG, [/^(?:list|debug|--list|-l)(?: |$)/, "prints-settings"]);
const INSTALLED: ProgramTable = { toolfence: TOOLFENCE, rimraf: { operands: ["delete*"] } };
const NODE_OPTIONS: ProgramSpec = {
  options: { read: "--prefix -C --dir --cwd", text: "-w --workspace --filter -F", fetch: "--registry" },
  operands: ["guess*"],
  matching: [
    [/(?:^| )--(?:script-shell|node-options=\S*data:)/, "unreadable-code"],
    [/^run(?:-script)? env$/, "prints-environment"],
  ],
};
const NODE_VERBS: ProgramTable = {
  "install i in add ci update up upgrade uninstall un remove rm r unlink link ln global": INSTALL,
  publish: PUBLISH,
  "unpublish deprecate": WITHDRAW,
  "owner access team org dist-tag": { matching: [[/\b(?:add|rm|set|grant|revoke|public|create|destroy)\b/, "admin"]] },
  "token login adduser": SIGN_IN,
  "config c": CONFIG,
  set: { marks: ["runs-later"] },
  "dlx x": RUN,
  // pnpm, Yarn and Bun run an installed program by its name, with or without `run`.
  ...INSTALLED,
  run: { ...NODE_OPTIONS, verbs: INSTALLED },
  "view info show search ls list why explain outdated audit pkg version": { options: { fetch: "--registry" } },
};
const NODE: ProgramSpec = {
  ...NODE_OPTIONS,
  verbs: { ...NODE_VERBS, exec: {} },
};
const PIP: ProgramTable = { "install download wheel add sync": INSTALL, config: CONFIG };

export const PACKAGES: ProgramTable = {
  npm: { ...NODE, verbs: { ...NODE_VERBS, exec: RUN } },
  "pnpm bun": NODE,
  yarn: { ...NODE, verbs: { ...NODE.verbs, npm: { verbs: NODE_VERBS } } },
  "npx pnpx bunx": RUN,
  uvx: RUN_PYTHON,
  deno: { verbs: { publish: PUBLISH, eval: {} }, judge: deno },
  nix: {
    matching: [[/^(?:run|shell|develop|profile install) (?:-\S+ )*(?!github:nixos\/)[a-z+]+:/i, "unknown-package"]],
  },
  pip: { verbs: { ...PIP, config: PRINTING_CONFIG } },
  pipx: { verbs: { ...PIP, run: RUN_PYTHON } },
  "uv poetry pdm hatch flit pipenv rye": {
    verbs: {
      ...PIP,
      pip: { verbs: PIP },
      tool: { verbs: { ...PIP, run: RUN_PYTHON } },
      publish: PUBLISH,
      run: runner("pypi", false),
    },
  },
  twine: { verbs: { upload: PUBLISH } },
  cargo: {
    operands: ["guess*"],
    verbs: { install: INSTALL, add: {}, "publish owner": PUBLISH, yank: WITHDRAW, login: SIGN_IN },
  },
  "conda mamba": { operands: ["guess*"], matching: [[/^config(?: --show)?$/, "prints-settings"]] },
  mise: { matching: [[/^(?:env|set)$/, "prints-settings"]] },
  php: { matching: [[/^(?:-i|--info)$/, "prints-settings"]] },
  "gem bundle composer": {
    matching: [[/^(?:env|config(?: list| --list| -l)?)$/, "prints-settings"]],
    verbs: { "install add require": INSTALL, "push owner": PUBLISH, yank: WITHDRAW, signin: SIGN_IN },
  },
  go: {
    operands: ["guess*"],
    options: { write: "-o", shell: "-exec -toolexec", text: "-run -bench" },
    matching: [
      [/^run (?:-\S+ )*(?!golang\.org\/)[\w-]+\.\w+\/\S*@/, "unknown-package"],
      [/^env -w\b/, "runs-later"],
    ],
  },
  "mvn mvnw gradle gradlew": {
    operands: ["guess*"],
    matching: [
      [/(?:^| )(?:deploy|publish|publishPlugins)(?: |$)/, "send"],
      [/\bhelp:system\b|-DshowPasswords=true/, "prints-settings"],
    ],
  },
  dotnet: {
    operands: ["guess*"],
    matching: [[/^user-secrets list\b/, "prints-settings"]],
    verbs: { nuget: { verbs: { push: PUBLISH, delete: WITHDRAW } } },
  },
  "apt apt-get dnf yum apk pacman zypper brew snap choco winget scoop": {
    matching: [[/(?:Pre|Post)-(?:Invoke|Install)|Dir::Bin/i, "unreadable-code"]],
    verbs: {
      "install add reinstall": INSTALL,
      "remove purge uninstall del erase autoremove": WITHDRAW,
      tap: { marks: ["runs-later"] },
      services: { matching: [[/\bstart\b/, "runs-later"]] },
    },
  },
  "make gmake just": {
    options: { read: "-C --directory -f --file", text: "-j --eval" },
    matching: [[/(?:^| )(?:-[nqrR]{0,4}p[nqrR]{0,4}|--print-data-base)(?: |$)/, "prints-settings"]],
    judge: (call): void => {
      const piped = valuesOf(call, "-f", "--file").some((word) => word.value === "-") && call.command.input;
      if (piped && isKnown(piped)) call.use("shell", { ...literal(piped.value), computed: true });
      else if (piped || valuesOf(call, "--eval").length > 0) call.recorder.mark("unreadable-code");
    },
  },
  "gdb lldb": { operands: ["guess*"], options: { text: "-ex -iex -o --eval-command --one-line" }, judge: debug },
  "gcc g++ cc c++ clang clang++ rustc pandoc": { operands: ["guess*"], options: { write: "-o" } },
};
