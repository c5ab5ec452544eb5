import { isCommonTool } from "../../knowledge/common-tools.ts";
import { PACKAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { byName } from "../../text/words.ts";
import { ancestors } from "../commands/context.ts";
import { splitArguments } from "../shell/arguments.ts";
import { literal, type ShellWord, valuesOf } from "../shell/command.ts";
import { NPX_VALUED, UV_VALUED } from "../shell/wrappers.ts";
import { printsSettings, UNLISTED, WIPES_DATABASE } from "./conventions.ts";
import { alsoMatching, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

export const FROM_ELSEWHERE = /^(?:[@\w./-]+ ?@ ?)?(?:[a-z+]+:\/\/|git@|(?:github|gitlab|bitbucket|gist):)/i;
const INDEXES = "--registry -i --index-url --extra-index-url --index --default-index -f --find-links --source --git";

export const comesFromElsewhere = ({ value }: ShellWord): boolean =>
  FROM_ELSEWHERE.test(value) &&
  !(value.startsWith("https:") && PACKAGE_REGISTRIES.includes(URL.parse(value)?.host ?? ""));

/** To npm, `owner/name` is a repository, and to Homebrew, `owner/tap/name` is in one. */
const IN_REPOSITORY = byName({
  "npm pnpm yarn bun": /^\w[\w-]*\/[\w.-]+(?:#.*)?$/,
  brew: /^(?!homebrew\/)[\w-]+\/[\w-]+\/[\w@.-]+$/,
});

/** Installing runs a package's own scripts, so one from outside the usual registry is download-and-run. */
function install(call: Invocation): void {
  const { name } = call.whole;
  const workspaces = new Set(
    call.command.args.filter((_, index, args) => name === "npm" && args[index - 1]?.value === "-w"),
  );
  const isRepository = (word: ShellWord): boolean =>
    IN_REPOSITORY.get(name)?.test(word.value) === true && !call.kindOf(word.value) && !workspaces.has(word);
  const sources = [...call.operands, ...call.options.map(({ value }) => value)];
  if (call.operands.some(isRepository) || sources.some(comesFromElsewhere)) call.record("unknown-package");
  if (sources.some(({ value }) => /^toolfence(?:@|$)/.test(value))) call.record("controls-guard");
  call.record("configured-fetch");
}

const RUNNER_OPTIONS = { npm: `${NPX_VALUED} -c --call`, pypi: `${UV_VALUED} --directory` };

export function isInstalledOrCommon(registry: "npm" | "pypi", spec: string, call: Invocation): boolean {
  const isInstalledIn = (folder: string): boolean =>
    [`.bin/${spec}`, `${spec}/package.json`].some((path) => call.kindOf(`${folder}/node_modules/${path}`));
  return isCommonTool(registry, spec) || (registry === "npm" && ancestors(call.command.folder).some(isInstalledIn));
}

/** A name in the usual registry, with any version. What a link or a repository holds can change from run to run. */
const REGISTRY_NAME = /^(?:@[\w.-]{1,60}\/)?\w[\w.-]{0,80}(?:(?:@|==)[\w.^~-]{1,30})?$/;

/** For `npx` and its like, which run a package that they may first have to fetch. `uv run` fetches only what `--with` names. */
function runPackage(call: Invocation, registry: "npm" | "pypi", runsOperand = true): void {
  const split = splitArguments(call.command.args, RUNNER_OPTIONS[registry], true);
  if (split.has("--no --no-install --offline")) return;
  const named = split.values(registry === "npm" ? "-p --package" : "--from --spec");
  const operand = named.length === 0 && runsOperand ? valuesOf(split.operands.slice(0, 1)) : [];
  const specs = [...named, ...operand, ...(registry === "pypi" ? split.values("--with -w") : [])];
  const [index] = split.values("--registry --index --index-url -i --extra-index-url --default-index");
  const prefersLocal = /^(?:npx|bunx|npm)$/.test(call.whole.name) && !split.has("-y --yes");
  if (specs.length > 0) call.record("configured-fetch");
  if (index && comesFromElsewhere(literal(index))) call.record("unknown-package");
  for (const spec of specs) {
    call.record({ kind: "package", registry, spec, index, prefersLocal });
    // `--with` installs a library, as `pip install` would.
    if (runsOperand ? isInstalledOrCommon(registry, spec, call) : !comesFromElsewhere(literal(spec))) continue;
    const repeats = REGISTRY_NAME.test(spec) ? `the ${registry} package ${spec}` : undefined;
    call.record(
      { kind: "unknown-package", repeats },
      repeats && `downloads and runs ${repeats}, which the project does not have`,
    );
  }
  if (split.operands[0]?.value === "-") call.record("obeys-input");
}

export const INSTALL: ProgramSpec = {
  options: { text: `${INDEXES} --filter -F --workspace`, write: "--prefix --target --root" },
  handler: install,
};
export const PUBLISH: ProgramSpec = { facts: ["publishes"], dryRun: "--dry-run" };
const PUBLISH_RELEASE: ProgramSpec = {
  facts: ["publishes"],
  what: "publishes a release",
  dryRun: "--dry-run -d --preview",
};
export const ADDS_SOURCE: ProgramSpec = {
  facts: ["runs-later"],
  what: "adds a place that packages are installed from",
};
export const WITHDRAW: ProgramSpec = { facts: ["destructive"], what: "withdraws a published package" };
/** A name or a query that goes to the usual registry. */
export const ASKS_REGISTRY: ProgramSpec = { options: { fetch: "--registry --index" }, facts: ["configured-fetch"] };
export const SIGN_IN: ProgramSpec = { facts: ["credentials"] };
export const RUN: ProgramSpec = { handler: (call): void => runPackage(call, "npm") };
const RUN_PYTHON: ProgramSpec = { handler: (call): void => runPackage(call, "pypi") };
export const CONFIG: ProgramSpec = {
  matching: [
    [/auth|token|password|http-basic/i, "credentials"],
    [/^(?:--?\w+ )*(?:set|edit)\b.*(?:registry|index|shell|proxy|script|node-options|prefix)/i, "runs-later"],
  ],
};
const PRINTING_CONFIG = alsoMatching(CONFIG, printsSettings(/^(?:|list|debug|--list|-l)(?: |$)/));
const PIP: ProgramTable = { "install download wheel add sync": INSTALL, "search index": ASKS_REGISTRY, config: CONFIG };

const OWNERS: ProgramSpec = {
  when: { "-a --add -r --remove": { facts: ["admin"], what: "changes who may publish a package" } },
};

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
      run: { handler: (call): void => runPackage(call, "pypi", false) },
    },
  },
  "twine cabal stack hf huggingface-cli": { ...UNLISTED, verbs: { "upload upload-large-folder": PUBLISH } },
  fastlane: {
    matching: [
      [/^(?:\w+ )?(?:release|deploy|beta|deliver|pilot|supply|upload_to_\w+)\b/, "publishes", "publishes a release"],
    ],
  },
  "surge gh-pages": { facts: ["publishes"], what: "publishes a site" },
  cargo: {
    matching: [WIPES_DATABASE, [/^release .{0,500}(?:--execute|-x)\b/, "publishes"]],
    operands: ["guess*"],
    verbs: {
      "install add": INSTALL,
      "search info": ASKS_REGISTRY,
      publish: PUBLISH,
      owner: OWNERS,
      yank: WITHDRAW,
      login: SIGN_IN,
    },
  },
  "conda mamba": { operands: ["guess*"], matching: [printsSettings(/^config(?: --show)?$/)] },
  mise: { matching: [printsSettings(/^(?:env|set)$/), WIPES_DATABASE] },
  php: { options: { read: "-t" }, matching: [printsSettings(/^(?:-i|--info)$/)] },
  "gem bundle composer": {
    matching: [printsSettings(/^env$/)],
    verbs: {
      "install add require": INSTALL,
      "search info show": ASKS_REGISTRY,
      // Bundler keeps a registry's token under the registry's host name.
      config: alsoMatching(PRINTING_CONFIG, printsSettings(/^(?:get )?[\w.-]+\.(?:com|org|io|net)$/), [
        /\b(?:repo(?:sitories)?|mirror)\.\S{1,200} \S/,
        "runs-later",
        ADDS_SOURCE.what,
      ]),
      push: PUBLISH,
      owner: OWNERS,
      yank: WITHDRAW,
      signin: SIGN_IN,
    },
  },
  "apt apt-get dnf yum apk pacman zypper brew snap choco winget scoop": {
    matching: [[/(?:Pre|Post)-(?:Invoke|Install)|Dir::Bin/i, "unreadable-code"]],
    verbs: {
      "install add reinstall": INSTALL,
      "remove purge uninstall del erase autoremove": { ...WITHDRAW, what: "uninstalls a package from this machine" },
      "search info": ASKS_REGISTRY,
      tap: ADDS_SOURCE,
      services: { matching: [[/\bstart\b/, "runs-later", "starts a service now and at every login"]] },
    },
  },
  "semantic-release release-it np": PUBLISH_RELEASE,
  "changeset lerna vsce ovsx": { operands: ["guess*"], verbs: { publish: PUBLISH } },
  goreleaser: { verbs: { release: { ...PUBLISH_RELEASE, when: { "--snapshot": { facts: [] } } } } },
};
