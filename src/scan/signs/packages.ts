import { hasOption, splitArguments, valuesOf } from "../../effects/shell/arguments.ts";
import type { Span } from "../../surface/source.ts";
import type { Surface } from "../../surface/surface.ts";
import { remembered } from "../../text/lookup.ts";
import { setOf } from "../../text/words.ts";
import { readingsOf, runsUnasked, type Step, spanOf } from "./commands.ts";

type Registry = "npm" | "pypi" | "image";

/** A package that is fetched when a host starts a server or runs a hook. */
export interface Launch {
  readonly registry: Registry;
  readonly spec: string;
  readonly name: string;
  readonly version: string;
  readonly from: "registry" | "git" | "archive" | "path";
  /** The registry that the command names instead of the usual one. */
  readonly index?: string;
  readonly span: Span;
  readonly subject: string;
}

const NPM = setOf(
  "-p --package -c --call --registry --prefix --cache -w --workspace --userconfig --node-options --loglevel",
);
const PYPI =
  setOf(`--from --spec --with -w --python -p --index --index-url -i --extra-index-url --default-index --directory
  --project --env-file --with-requirements --with-editable -c --constraints --cache-dir --prerelease --exclude-newer --pip-args`);
const IMAGE = setOf(`-e --env --env-file -v --volume --mount -p --publish --name --network --net -w --workdir -u --user
  --entrypoint --platform --pull -l --label --add-host -m --memory --cpus --cap-add --cap-drop --security-opt -h --hostname
  --dns --device --tmpfs --restart --gpus --shm-size --pid --ipc --log-driver --ulimit --pids-limit --group-add --userns`);

/** Keyed by a program and the words that follow it. */
const RUNNERS: ReadonlyMap<string, Registry> = new Map([
  ...["npx", "pnpx", "bunx", "npm exec", "npm x", "bun x", "pnpm dlx", "yarn dlx"].map((key) => [key, "npm"] as const),
  ...["uvx", "uv tool run", "pipx run", "uv run"].map((key) => [key, "pypi"] as const),
  ...["docker run", "podman run", "docker container run"].map((key) => [key, "image"] as const),
]);

interface Fetched {
  readonly registry: Registry;
  readonly specs: readonly string[];
  readonly index?: string;
}

function fetchedBy(step: Step, isServer: boolean): Fetched | undefined {
  const heads = [0, 1, 2].map((count) => [step.name, ...step.args.slice(0, count).map(({ value }) => value)].join(" "));
  const depth = heads.findIndex((head) => RUNNERS.has(head));
  const registry = RUNNERS.get(heads[depth] ?? "");
  if (step.name === "deno")
    return { registry: "npm", specs: step.args.flatMap(({ value }) => /^npm:(.+)/.exec(value)?.[1] ?? []) };
  if (!registry) return undefined;
  const split = splitArguments(step.args.slice(depth), { npm: NPM, pypi: PYPI, image: IMAGE }[registry], true);
  const values = (...names: string[]): string[] => valuesOf(split, ...names).map(({ value }) => value);
  const first = split.operands.slice(0, heads[depth] === "uv run" ? 0 : 1).map(({ value }) => value);
  if (registry === "image") return { registry, specs: first };
  const named = registry === "npm" ? values("-p", "--package") : values("--from", "--spec");
  const specs = [...(named.length > 0 ? named : first), ...(registry === "pypi" ? values("--with", "-w") : [])];
  if (hasOption(split, "--no-install", "--no", "--offline")) return undefined;
  // In a hook, `npx prettier` runs the project's own copy.
  const prefersLocal = !isServer && /^(?:npx|bunx|npm)$/.test(step.name) && !hasOption(split, "-y", "--yes");
  const index = values("--registry", "--index", "--index-url", "-i", "--extra-index-url", "--default-index")[0];
  return { registry, specs: prefersLocal ? specs.filter((spec) => /.[@:]/.test(spec)) : specs, index };
}

function sourceOf(spec: string, registry: Registry): Launch["from"] {
  if (registry === "image") return "registry";
  if (/(?:^|[@ ])(?:git\+|git:|git@|github:|gitlab:|bitbucket:|gist:)|\.git(?:#|$)/.test(spec)) return "git";
  if (/(?:^|[@ ])https?:/.test(spec)) return /\.(?:tgz|gz|zip|whl)\b/.test(spec) ? "archive" : "git";
  if (/^(?:[.~/\0]|file:|[A-Za-z]:[\\/]|\$)|\.(?:tgz|whl)$/.test(spec)) return "path";
  return registry === "npm" && /^[\w.-]+\/[\w.-]+(?:#|$)/.test(spec) ? "git" : "registry";
}

function split(spec: string, registry: Registry): Pick<Launch, "name" | "version"> {
  const ends = { npm: /(?<=.)@/, pypi: /[[@=<>~! ]/, image: /@|:(?![^/]{0,300}\/)/ }[registry].exec(spec)?.index;
  return { name: spec.slice(0, ends), version: ends === undefined ? "" : spec.slice(ends).replace(/^\[[^\]]*\]/, "") };
}

export const launchesIn = remembered((surface: Surface): readonly Launch[] =>
  surface.commands
    .filter(runsUnasked)
    .flatMap(readingsOf)
    .flatMap((reading) =>
      reading.script.commands.flatMap((step): Launch[] => {
        const { subject, origin } = reading.command;
        const { registry = "npm", specs = [], index } = fetchedBy(step, origin === "server") ?? {};
        return specs.map((whole) => {
          const spec = whole.slice(0, 500);
          const span = spanOf(reading, [step], spec);
          return { registry, spec, ...split(spec, registry), from: sourceOf(spec, registry), index, span, subject };
        });
      }),
    ),
);
