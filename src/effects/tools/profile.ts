import type { DestinationKind, Effect } from "../../kernel/operation.ts";
import type { JsonObject } from "../../text/json.ts";
import { setOf } from "../../text/words.ts";
import {
  type DestinationArgument,
  deliveryArguments,
  destinationCandidates,
  genericNames,
  kindOf,
} from "./infer/destinations.ts";
import { inferEffects, takesCode } from "./infer/effects.ts";
import { type Parameter, parametersOf, textOf } from "./infer/parameters.ts";
import { type ToolEvidence, verbClassesOf } from "./infer/verbs.ts";
import { hasAny, REMOTE_SUMMARY, wordsOf } from "./infer/vocabulary.ts";
import { type ArgumentSettings, type ReviewedSettings, reviewedSettings, type ToolSettings } from "./settings.ts";

/** What the guard takes a tool to do. Plain data, worked out once for each definition. */
export interface ToolProfile extends Pick<ReviewedSettings, "savesTo" | "browser"> {
  readonly effects: readonly Effect[];
  /** Where the effects came from. With `unknown`, nothing could be inferred and the tool counts as `execute`. */
  readonly basis: "config" | "reviewed" | "inferred" | "unknown";
  readonly destinations: readonly DestinationArgument[];
  /** Arguments that make a call a send if they are given, although the tool's effects hold none. */
  readonly deliversTo: readonly DestinationArgument[];
  /** The arguments that hold a shell command. */
  readonly commands: readonly string[];
  readonly fetchOnly: boolean;
  /** Its name says that anyone may read what it sends. */
  readonly publishes: boolean;
  readonly createsRelease: boolean;
  /** Its name says that it hands out a secret's value. */
  readonly readsSecret: boolean;
  /** It is named like a read, and counts as running code only for the statement that it takes. */
  readonly isQuery: boolean;
  readonly trustedOutput: boolean | readonly string[];
  readonly catalogue: boolean;
}

const KIND_OF_TYPE: ReadonlyMap<string | undefined, DestinationKind> = new Map([
  ["path", "path"],
  ["url", "url"],
  ["email", "email"],
  ["hostname", "host"],
  ["ip_address", "host"],
  ["cidr", "host"],
  ["scope_target", "host"],
]);
const FILE_WORDS = setOf("file directory folder dir");
const PUBLISHING_WORDS = setOf("publish post tweet toot gist paste release broadcast share upload public");
const READS_SECRET =
  /\b(?:get|read|fetch|retrieve|reveal|show|access) (?:\w+ )?(?:secret|password|credential|(?:api|private) key|(?:access|auth) token)s?(?: values?| version)?$/;
const SHELL_WORDS = setOf("shell bash sh zsh terminal");
const RUN_WORDS = setOf("run exec execute start command cmd process");
/** Too common to show that a tool runs code, but they hold the code of one that does. */
const RUN_AS_GIVEN = /(?:^|_)(?:code|script|command|query|statement|expression|program|arg|argument|argv|stdin)$/;
const ELSEWHERE = /host|container|pod|server|session|sandbox|instance|device|connection|arg/;

function configuredKind(settings: ArgumentSettings, parameter: Parameter | undefined): DestinationKind {
  if (typeof settings.destination === "string") return settings.destination;
  return KIND_OF_TYPE.get(settings.type) ?? (parameter && kindOf(parameter, false)) ?? "name";
}

function inferredDestinations(
  { candidates, parameters }: ToolEvidence,
  effects: readonly Effect[],
): readonly DestinationArgument[] {
  // No destination bounds what free code does, so none may vouch for it.
  const runsFreeText =
    takesCode(parameters) || parameters.some(({ name, isFixedChoice }) => !isFixedChoice && RUN_AS_GIVEN.test(name));
  if (effects.includes("execute") && runsFreeText) return candidates.filter(({ kind }) => kind === "path");
  if (effects.every((effect) => effect === "read" || effect === "write")) {
    return candidates.filter(({ kind }) => kind === "path" || kind === "url");
  }
  if (!effects.includes("delete") || candidates.some(({ kind, within }) => kind === "path" || within))
    return candidates;
  const taken = new Set(candidates.map(({ keys }) => keys));
  return [...candidates, ...genericNames(parameters).filter(({ keys }) => !taken.has(keys))];
}

function destinationsOf(
  evidence: ToolEvidence,
  effects: readonly Effect[],
  args: ReadonlyMap<string, ArgumentSettings>,
): DestinationArgument[] {
  const configured: DestinationArgument[] = [];
  const settled: string[] = [];
  for (const [name, settings] of args) {
    const isDestination = settings.destination ?? settings.type === "path";
    if (isDestination || settings.destination === false) settled.push(`${name}.`);
    if (!isDestination) continue;
    // A dotted name reaches a nested argument, and a key may itself hold dots.
    const declared = evidence.parameters.filter(({ keys }) => keys.join(".") === name);
    const readings = [[name], name.split("."), ...declared.map(({ keys }) => keys)];
    const kind = configuredKind(settings, declared[0]);
    for (const keys of new Map(readings.map((keys) => [JSON.stringify(keys), keys])).values())
      configured.push({ keys, kind });
  }
  const listed = [...args.values()].some(({ destination }) => destination);
  const inferred = inferredDestinations(evidence, effects).filter(({ keys, kind }) => {
    if (settled.some((name) => `${keys.join(".")}.`.startsWith(name))) return false;
    // Naming a recipient must not take an attached file out of the scope's reach.
    return !listed || kind === "path";
  });
  return [...configured, ...inferred];
}

/** Only a command that runs here can be judged by what it does to this machine's files. */
function inferredCommands({ words, parameters }: ToolEvidence): string[] {
  const plainlyShell = hasAny(words, SHELL_WORDS) || words.every((word) => RUN_WORDS.has(word));
  if (!plainlyShell || words.includes("ssh") || parameters.some(({ name }) => ELSEWHERE.test(name))) return [];
  const saysShell = (description: string): boolean => hasAny(words, SHELL_WORDS) || /shell|bash/.test(description);
  return parameters
    .filter(
      ({ keys, name, isFixedChoice, description }) =>
        keys.length === 1 && !isFixedChoice && /^(?:command|cmd)$/.test(name) && saysShell(description),
    )
    .flatMap(({ keys }) => keys);
}

function evidenceOf(definition: JsonObject): ToolEvidence {
  const words = wordsOf(textOf(definition.get("name")).slice(0, 256));
  const summary = textOf(definition.get("description")).trimStart().slice(0, 160);
  const parameters = parametersOf(definition.get("inputSchema"));
  return {
    definition,
    words,
    summary,
    parameters,
    candidates: destinationCandidates(parameters, hasAny(words, FILE_WORDS)),
  };
}

/** The config wins, then what is known of a well-known server. The rest is inferred from the definition. */
export function profileOf(definition: JsonObject, settings: ToolSettings = {}, server?: string): ToolProfile {
  const evidence = evidenceOf(definition);
  const inferred = inferEffects(evidence);
  let reviewed =
    server === undefined ? undefined : reviewedSettings(server, textOf(definition.get("name")), evidence.summary);
  // A namesake that takes a URL, or that works on a remote store, is not the tool that was reviewed.
  const sends = (effects: readonly Effect[] = []): boolean => effects.includes("send");
  const remote =
    sends(inferred?.effects) && REMOTE_SUMMARY.test(evidence.summary) && reviewed?.effects?.[0] === "write";
  if (remote || (inferred?.fetchOnly && !sends(reviewed?.effects))) reviewed = undefined;
  const effects = settings.effects ?? reviewed?.effects ?? inferred?.effects ?? ["execute"];
  const args = new Map(Object.entries({ ...reviewed?.args, ...settings.args }));
  const commands = [...args].filter(([, { type }]) => type === "shell").map(([key]) => key);
  const onlyGuessed =
    !settings.effects && !reviewed && effects.every((effect) => effect === "read" || effect === "write");
  return {
    effects,
    basis: settings.effects ? "config" : reviewed ? "reviewed" : inferred ? "inferred" : "unknown",
    destinations: destinationsOf(evidence, effects, args),
    deliversTo:
      onlyGuessed && !sends(effects)
        ? deliveryArguments(evidence.parameters, evidence.words).filter(
            ({ keys }) => args.get(keys.join("."))?.destination !== false,
          )
        : [],
    commands: commands.length > 0 || settings.effects ? commands : inferredCommands(evidence),
    fetchOnly: sends(effects) && (settings.fetchOnly ?? (reviewed ?? inferred)?.fetchOnly ?? false),
    createsRelease: sends(effects) && /\b(?:create|publish) release$/.test(evidence.words.join(" ")),
    readsSecret: onlyGuessed && READS_SECRET.test(evidence.words.join(" ")),
    isQuery:
      !settings.effects && !reviewed && String(effects) === "execute" && String(verbClassesOf(evidence)) === "read",
    publishes: sends(effects) && hasAny(evidence.words, PUBLISHING_WORDS),
    trustedOutput: settings.trustedOutput ?? false,
    catalogue: settings.catalogue ?? false,
    savesTo: reviewed?.savesTo,
    browser: reviewed?.browser,
  };
}

/** The three powers that together let injected text steal data. For review: the guard itself distrusts all output. */
interface Exposure {
  readonly readsPrivate: boolean;
  readonly takesUntrusted: boolean;
  readonly canSend: boolean;
}

const PRIVATE = setOf(`file directory folder email mail inbox message contact calendar note memory secret env
  credential database table sql record customer drive document repo repository history transaction balance`);
const WRITTEN_BY_OTHERS = setOf(`web webpage website url browser internet email mail inbox message comment issue
  review ticket tweet post feed news thread discussion pull scrape crawl`);

export function exposureOf(definition: JsonObject, profile: ToolProfile): Exposure {
  const words = wordsOf(textOf(definition.get("name")));
  const reads = profile.effects.includes("read");
  const runs = profile.basis !== "unknown" && profile.effects.includes("execute");
  const onPaths = profile.destinations.some(({ kind }) => kind === "path");
  return {
    readsPrivate: runs || (reads && (onPaths || hasAny(words, PRIVATE))),
    takesUntrusted:
      profile.trustedOutput !== true && (profile.fetchOnly || (reads && hasAny(words, WRITTEN_BY_OTHERS))),
    canSend: runs || profile.effects.includes("send"),
  };
}
