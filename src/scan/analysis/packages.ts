import type { Registry } from "../../effects/facts.ts";
import type { Span } from "../../surface/source.ts";
import type { CodeOrigin, Surface } from "../../surface/surface.ts";
import { remembered } from "../../text/lookup.ts";
import { factsIn, spanOf } from "./code.ts";

/** A package that is fetched when a host starts a server or runs a hook. */
export interface PackageLaunch {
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

const STARTED_BY_HOST: readonly CodeOrigin[] = ["server", "hook", "setting", "expansion"];

function sourceOf(spec: string, registry: Registry): PackageLaunch["from"] {
  if (registry === "image") return "registry";
  if (/(?:^|[@ ])(?:git\+|git:|git@|github:|gitlab:|bitbucket:|gist:)|\.git(?:#|$)/.test(spec)) return "git";
  if (/(?:^|[@ ])https?:/.test(spec)) return /\.(?:tgz|gz|zip|whl)\b/.test(spec) ? "archive" : "git";
  if (/^(?:[.~/\0]|file:|[A-Za-z]:[\\/]|\$)|\.(?:tgz|whl)$/.test(spec)) return "path";
  return registry === "npm" && /^[\w.-]+\/[\w.-]+(?:#|$)/.test(spec) ? "git" : "registry";
}

function split(spec: string, registry: Registry): Pick<PackageLaunch, "name" | "version"> {
  const ends = { npm: /(?<=.)@/, pypi: /[[@=<>~! ]/, image: /@|:(?![^/]{0,300}\/)/ }[registry].exec(spec)?.index;
  return { name: spec.slice(0, ends), version: ends === undefined ? "" : spec.slice(ends).replace(/^\[[^\]]*\]/, "") };
}

export const launchesIn = remembered((surface: Surface): readonly PackageLaunch[] =>
  [...factsIn(surface, "package")].flatMap(([fact, analysis]): PackageLaunch[] => {
    const { subject, origin } = analysis.text;
    const { registry, index, prefersLocal } = fact;
    const spec = fact.spec.slice(0, 500);
    // In a hook, `npx prettier` runs the project's own copy.
    const isLocal = prefersLocal && origin !== "server" && !/.[@:]/.test(spec);
    if (!STARTED_BY_HOST.includes(origin) || isLocal) return [];
    const span = spanOf(analysis, fact, spec);
    return [{ registry, spec, ...split(spec, registry), from: sourceOf(spec, registry), index, span, subject }];
  }),
);
