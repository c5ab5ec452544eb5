import { PACKAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { setOf } from "../../text/words.ts";
import { absolute, ancestors } from "../commands/context.ts";
import type { Registry } from "../facts.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { literal, type ShellWord } from "../shell/command.ts";
import { NPX_VALUED, UV_VALUED } from "../shell/wrappers.ts";
import { WIPE_BY_NAME } from "./frameworks.ts";
import { alsoMatching, type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "./spec.ts";

/** Development tools that are commonly run straight from a registry. */
const COMMON_TOOLS =
  setOf(`tsc typescript tsx ts-node eslint prettier biome @biomejs/biome oxlint stylelint vitest jest mocha
  ava c8 nyc playwright @playwright/test cypress vite next nuxt nuxi astro svelte-check vue-tsc ng @angular/cli expo webpack
  rollup esbuild tsup turbo nx lerna prisma drizzle-kit knex tailwindcss postcss storybook shadcn serve http-server nodemon
  concurrently rimraf cross-env knip depcheck madge npm-check-updates markdownlint markdownlint-cli markdownlint-cli2 cspell
  husky lint-staged changeset typedoc wrangler vercel netlify create-vite create-next-app create-react-app pnpm yarn npm
  license-checker openapi-typescript publint size-limit sort-package-json npm-run-all wait-on kill-port lighthouse svgo sass
  parcel electron react-native expo-doctor eas-cli cap sv remix react-router gatsby docusaurus nest @nestjs/cli typeorm
  sequelize sequelize-cli mikro-orm dotenv dotenv-cli supabase hardhat graphql-codegen commitlint create-expo-app create-vue create-astro shadcn-ui tsc-alias
  toolfence ruff black isort flake8 pylint mypy pyright pytest tox nox pre-commit poetry build twine mkdocs ty bandit
  codespell yamllint tree-sitter-cli @tailwindcss/cli @changesets/cli @sentry/cli oxfmt dprint tsdown unbuild wxt electron-builder`);

export const FROM_ELSEWHERE = /^(?:[@\w./-]+ ?@ ?)?(?:[a-z+]+:\/\/|git@|(?:github|gitlab|bitbucket|gist):)/i;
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
    !call.recorder.context.files.kind(absolute(call.command.folder, value));
  const workspaces = new Set(
    call.command.args.filter((_, index, args) => call.whole.name === "npm" && args[index - 1]?.value === "-w"),
  );
  if (node && call.operands.some((word) => isRepository(word) && !workspaces.has(word)))
    call.recorder.mark("unknown-package");
  call.recorder.add({ kind: "fetch", configured: true });
  const sources = [...call.operands, ...call.options.map(({ value }) => value)];
  for (const word of sources) {
    if (comesFromElsewhere(word)) call.recorder.mark("unknown-package");
    if (/^toolfence(?:@|$)/.test(word.value)) call.recorder.mark("controls-guard");
  }
}

const RUNNER_OPTIONS = { npm: setOf(`${NPX_VALUED} -c --call`), pypi: setOf(`${UV_VALUED} --directory`) };

export function isInstalledOrCommon(spec: string, { command, recorder }: Invocation): boolean {
  const isInstalledIn = (folder: string): boolean =>
    [`.bin/${spec}`, `${spec}/package.json`].some((path) =>
      recorder.context.files.kind(absolute(folder, `node_modules/${path}`)),
    );
  return (
    COMMON_TOOLS.has(spec.replace(/(?<=.)(?:@|==)[\w.^~-]*$/, "")) || ancestors(command.folder).some(isInstalledIn)
  );
}

/** A name in the usual registry, with any version. What a link or a repository holds can change from run to run. */
const REGISTRY_NAME = /^(?:@[\w.-]{1,60}\/)?\w[\w.-]{0,80}(?:(?:@|==)[\w.^~-]{1,30})?$/;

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
    if (specs.length > 0) call.recorder.add({ kind: "fetch", configured: true });
    // `--with` installs a library, as `pip install` would.
    const isKnownPackage = (spec: string): boolean =>
      runsPackage ? isInstalledOrCommon(spec, call) : !comesFromElsewhere(literal(spec));
    if (index && comesFromElsewhere(literal(index))) call.recorder.mark("unknown-package");
    for (const spec of specs.filter((one) => !isKnownPackage(one))) {
      const repeats = REGISTRY_NAME.test(spec) ? `the ${registry} package ${spec}` : undefined;
      call.recorder.add({ kind: "unknown-package", repeats });
    }
    if (split.operands[0]?.value === "-") call.recorder.mark("obeys-input");
  },
});

export const INSTALL: ProgramSpec = {
  options: { text: `${INDEXES} --filter -F --workspace`, write: "--prefix --target --root" },
  judge: install,
};
export const PUBLISH: ProgramSpec = {
  judge: (call): void => {
    if (!isDryRun(call)) call.recorder.mark("publishes");
  },
};
const PUBLISH_RELEASE: ProgramSpec = {
  judge: (call): void => {
    if (!isDryRun(call, "-d", "--preview")) call.recorder.mark("publishes", "publishes a release");
  },
};
export const WITHDRAW: ProgramSpec = { marks: ["destructive"], what: "withdraws or removes a package" };
/** A name or a query that goes to the usual registry. */
export const ASKS_REGISTRY: ProgramSpec = {
  options: { fetch: "--registry --index" },
  judge: ({ recorder }): void => recorder.add({ kind: "fetch", configured: true }),
};
export const SIGN_IN: ProgramSpec = { marks: ["credentials"] };
export const RUN = runner("npm");
const RUN_PYTHON = runner("pypi");
export const CONFIG: ProgramSpec = {
  matching: [
    [/auth|token|password|http-basic/i, "credentials"],
    [/^(?:--?\w+ )*(?:set|edit)\b.*(?:registry|index|shell|proxy|script|node-options|prefix)/i, "runs-later"],
  ],
};
const PRINTING_CONFIG = alsoMatching(CONFIG, [/^(?:list|debug|--list|-l)(?: |$)/, "prints-settings"]);
const PIP: ProgramTable = { "install download wheel add sync": INSTALL, "search index": ASKS_REGISTRY, config: CONFIG };

export const PACKAGES: ProgramTable = {
  uvx: RUN_PYTHON,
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
    matching: [WIPE_BY_NAME, [/^release .{0,500}(?:--execute|-x)\b/, "publishes"]],
    operands: ["guess*"],
    verbs: {
      "install add": INSTALL,
      "search info": ASKS_REGISTRY,
      "publish owner": PUBLISH,
      yank: WITHDRAW,
      login: SIGN_IN,
    },
  },
  "conda mamba": { operands: ["guess*"], matching: [[/^config(?: --show)?$/, "prints-settings"]] },
  mise: { matching: [[/^(?:env|set)$/, "prints-settings"], WIPE_BY_NAME] },
  php: { matching: [[/^(?:-i|--info)$/, "prints-settings"]] },
  "gem bundle composer": {
    matching: [[/^(?:env|config(?: list| --list| -l)?)$/, "prints-settings"]],
    verbs: {
      "install add require": INSTALL,
      "search info show": ASKS_REGISTRY,
      "push owner": PUBLISH,
      yank: WITHDRAW,
      signin: SIGN_IN,
    },
  },
  "apt apt-get dnf yum apk pacman zypper brew snap choco winget scoop": {
    matching: [[/(?:Pre|Post)-(?:Invoke|Install)|Dir::Bin/i, "unreadable-code"]],
    verbs: {
      "install add reinstall": INSTALL,
      "remove purge uninstall del erase autoremove": WITHDRAW,
      "search info": ASKS_REGISTRY,
      tap: { marks: ["runs-later"] },
      services: { matching: [[/\bstart\b/, "runs-later"]] },
    },
  },
  "semantic-release release-it np": PUBLISH_RELEASE,
  "changeset lerna vsce ovsx": { operands: ["guess*"], verbs: { publish: PUBLISH } },
  goreleaser: { verbs: { release: { ...PUBLISH_RELEASE, when: { "--snapshot": { judge: undefined } } } } },
};
