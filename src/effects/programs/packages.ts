import { setOf } from "../../text/words.ts";
import { absolute, ancestors } from "../commands/setting.ts";
import { type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "../commands/usage.ts";
import { hasOption, valuesOf } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import { TOOLFENCE } from "./system.ts";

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
const USUAL_INDEX =
  /^https:\/\/(?:registry\.(?:npmjs\.org|yarnpkg\.com)|pypi\.org|download\.pytorch\.org|rubygems\.org)(?:\/|$)/;

export const comesFromElsewhere = ({ value }: ShellWord): boolean =>
  FROM_ELSEWHERE.test(value) && !USUAL_INDEX.test(value);

/** Installing runs a package's own scripts, so one from outside the usual registry is download-and-run. */
function install(call: Invocation): void {
  const node = /^(?:npm|pnpm|yarn|bun)$/.test(call.whole.name);
  // To npm, `owner/name` is a repository.
  const isRepository = ({ value }: ShellWord): boolean =>
    /^\w[\w-]*\/[\w.-]+(?:#.*)?$/.test(value) &&
    !call.findings.setting.files.kind(absolute(call.command.folder, value));
  if (node && call.operands.some(isRepository)) call.findings.mark("hidden-code");
  const sources = [...call.operands, ...call.options.map(({ value }) => value)];
  for (const word of sources) {
    if (comesFromElsewhere(word)) call.findings.mark("hidden-code");
    if (/^toolfence(?:@|$)/.test(word.value)) call.findings.mark("controls-guard");
  }
}

/** `npx` and its like run a package that they may first have to fetch. */
function fetchAndRun(call: Invocation): void {
  const { command, whole, findings } = call;
  const [started] = startedBy(whole);
  const program = started && "words" in started ? started.words[0] : undefined;
  const own = whole.args.slice(
    0,
    Math.max(0, whole.args.length - (started && "words" in started ? started.words.length : 0)),
  );
  const named = own.flatMap((word, index) => {
    if (/^--(?:package|from|spec|with|registry|index\S*)=/.test(word.value)) return word.value.replace(/^[^=]*=/, "");
    return /^(?:-p|--package|--from|--spec|--with|--registry|--index\S*)$/.test(own[index - 1]?.value ?? "")
      ? word.value
      : [];
  });
  const { files } = findings.setting;
  const isAtHand = (name: string): boolean =>
    COMMON_TOOLS.has(name.replace(/(?:@|==)[\w.^~-]*$/, (version, at: number) => (at === 0 ? version : ""))) ||
    ancestors(command.folder).some((folder) =>
      [`node_modules/.bin/${name}`, `node_modules/${name}/package.json`].some((path) =>
        files.kind(absolute(folder, path)),
      ),
    );
  const offline = own.some((word) => /^--(?:no|no-install|offline)$/.test(word.value));
  const packages = named.length > 0 ? named : program ? [whole.args[own.length]?.value ?? program.value] : [];
  if (!offline && !packages.every(isAtHand)) findings.mark("hidden-code");
}

/** A debugger has a shell escape, and can read another process's memory. */
function debug(call: Invocation): void {
  if (hasOption(call, "--pid") || call.command.args.some(({ value }) => value === "-p"))
    call.findings.mark("credentials");
  for (const word of valuesOf(call, "-ex", "-iex", "-o", "--eval-command", "--one-line")) {
    const [, line] = /^\s*(?:!|(?:platform )?shell )(.*)/s.exec(word.value) ?? [];
    if (line) call.use("shell", { ...word, value: line });
    else if (/^\s*(?:py|script|pipe|\|)|\bsystem\b/.test(word.value)) call.findings.mark("hidden-code");
    else if (/^\s*show env/.test(word.value)) call.findings.mark("credentials");
  }
}

const INSTALL: ProgramSpec = { options: { text: INDEXES, write: "--prefix --target --root" }, judge: install };
const PUBLISH: ProgramSpec = {
  judge: (call): void => {
    if (isDryRun(call)) return;
    call.findings.mark("send");
    call.findings.mark("admin");
  },
};
const WITHDRAW: ProgramSpec = { marks: ["destructive"] };
const SIGN_IN: ProgramSpec = { marks: ["credentials"] };
const RUN: ProgramSpec = { judge: fetchAndRun };
const CONFIG: ProgramSpec = {
  matching: [
    [/auth|token|password|http-basic/i, "credentials"],
    [/^(?:--?\w+ )*(?:set|edit)\b.*(?:registry|index|shell|proxy|script|node-options|prefix)/i, "runs-later"],
  ],
};
const INSTALLED: ProgramTable = { toolfence: TOOLFENCE, rimraf: { operands: ["delete*"] } };
const NODE_OPTIONS: ProgramSpec = {
  options: { read: "--prefix -C --dir --cwd", text: "-w --workspace --filter -F", fetch: "--registry" },
  operands: ["guess*"],
  matching: [[/(?:^| )--(?:script-shell|node-options=\S*data:)/, "hidden-code"]],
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
  "npx pnpx bunx uvx": RUN,
  deno: {
    verbs: { publish: PUBLISH, eval: {} },
    judge: (call): void => {
      if (call.operands.slice(0, 2).some((word) => FROM_ELSEWHERE.test(word.value))) call.findings.mark("hidden-code");
    },
  },
  nix: { matching: [[/^(?:run|shell|develop|profile install) (?:-\S+ )*(?!github:nixos\/)[a-z+]+:/i, "hidden-code"]] },
  pip: { verbs: PIP },
  pipx: { verbs: { ...PIP, run: RUN } },
  "uv poetry pdm hatch flit pipenv rye": {
    verbs: { ...PIP, pip: { verbs: PIP }, tool: { verbs: PIP }, publish: PUBLISH, run: {} },
  },
  twine: { verbs: { upload: PUBLISH } },
  cargo: {
    operands: ["guess*"],
    verbs: { install: INSTALL, add: {}, "publish owner": PUBLISH, yank: WITHDRAW, login: SIGN_IN },
  },
  "gem bundle composer": {
    verbs: { "install add require": INSTALL, "push owner": PUBLISH, yank: WITHDRAW, signin: SIGN_IN },
  },
  go: {
    operands: ["guess*"],
    options: { write: "-o", shell: "-exec -toolexec", text: "-run -bench" },
    matching: [
      [/^run (?:-\S+ )*(?!golang\.org\/)[\w-]+\.\w+\/\S*@/, "hidden-code"],
      [/^env -w\b/, "runs-later"],
    ],
  },
  "mvn mvnw gradle gradlew": {
    operands: ["guess*"],
    matching: [[/(?:^| )(?:deploy|publish|publishPlugins)(?: |$)/, "send"]],
  },
  dotnet: { operands: ["guess*"], verbs: { nuget: { verbs: { push: PUBLISH, delete: WITHDRAW } } } },
  "apt apt-get dnf yum apk pacman zypper brew snap choco winget scoop": {
    matching: [[/(?:Pre|Post)-(?:Invoke|Install)|Dir::Bin/i, "hidden-code"]],
    verbs: {
      "install add reinstall": INSTALL,
      "remove purge uninstall del erase autoremove": WITHDRAW,
      tap: { marks: ["runs-later"] },
      services: { matching: [[/\bstart\b/, "runs-later"]] },
    },
  },
  "make gmake just": {
    options: { read: "-C --directory -f --file", text: "-j --eval" },
    judge: (call): void => {
      const piped = valuesOf(call, "-f", "--file").some((word) => word.value === "-") && call.command.input;
      if (piped && isKnown(piped)) call.use("shell", { ...literal(piped.value), computed: true });
      else if (piped || valuesOf(call, "--eval").length > 0) call.findings.mark("hidden-code");
    },
  },
  "gdb lldb": { operands: ["guess*"], options: { text: "-ex -iex -o --eval-command --one-line" }, judge: debug },
  "gcc g++ cc c++ clang clang++ rustc pandoc": { operands: ["guess*"], options: { write: "-o" } },
};
