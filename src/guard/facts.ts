import { localEffectsOf, routineFetchersIn } from "../effects/commands/operations.ts";
import { quoted } from "../effects/shell/command.ts";
import { EFFECTS, type Effect, type Operation } from "../kernel/operation.ts";
import { redactCommandLine, redactLinks } from "../knowledge/command-secrets.ts";
import { surelyNamesSecret } from "../knowledge/secret-names.ts";
import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import type { CallFacts, RecordedDestination } from "../ledger/api/records.ts";
import { MOST_DESTINATIONS } from "../ledger/chain.ts";
import { type AssessedDestination, answersUsed } from "../lineage/assessment.ts";
import { redacted } from "../registry/redact.ts";
import { canonical, isArray, isObject, type Json, JsonNumber, member } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { answeredBy } from "./approvals/remembered.ts";
import { KnownSecrets } from "./content/known-secrets.ts";
import type { JudgedCall } from "./judge.ts";
import type { Services } from "./services.ts";
import type { Toolset } from "./tools/toolset.ts";

/** A password has no shape to know it by, only the name of its argument. */
export const shownValue = (value: string, field: string): string =>
  surelyNamesSecret(field) ? redactionOf("secret") : redactSecrets(value);

function withoutPasswords(json: Json): Json {
  if (isArray(json)) return json.map(withoutPasswords);
  if (!isObject(json)) return json;
  return new Map(
    [...json].map(([key, value]) => [
      key,
      (typeof value === "string" || value instanceof JsonNumber) && surelyNamesSecret(key)
        ? redactionOf("secret")
        : withoutPasswords(value),
    ]),
  );
}

/** Arguments as a person or a log may see them. */
export const shownArguments = (args: Json): string => canonical(redacted(withoutPasswords(args)));

type RecordServices = Pick<Services, "door" | "config"> & Partial<Pick<Services, "agent" | "lineage" | "secrets">>;

const NO_KNOWN_SECRETS = new KnownSecrets([], {});

/** These doors serve other people, whose commands are not for the operator to read. */
const SHARED_DOORS = ["sdk", "gateway"];
const COMMAND_ARGUMENTS = ["command", "cmd", "chars", "query", "pattern"];
const WEB_SEARCH = /web_?search|search_web/i;

/** A command or a sentence as the log may hold it, if it holds them at all. */
export function forRecord(
  { door, config, secrets = NO_KNOWN_SECRETS }: RecordServices,
  text: string | undefined,
): string | undefined {
  const kept = config.settings.audit?.commands ?? !SHARED_DOORS.includes(door);
  return kept && text ? secrets.redact(redactLinks(text)) : undefined;
}

/** The argument that says most of what a call is for, where its destinations do not: a command line or a search. */
export function commandIn(tool: string, args: Json | undefined): string | undefined {
  // A patch is the content of files, which the snapshots hold.
  if (tool === "apply_patch") return undefined;
  const textOf = (value: Json | undefined): string =>
    isArray(value) ? value.map((word) => quoted(textOf(word))).join(" ") : typeof value === "string" ? value : "";
  // All of them, since an argument that the tool ignores must not hide the one that it runs.
  const texts = COMMAND_ARGUMENTS.map((name) => textOf(member(args, name))).filter(Boolean);
  return texts.length > 0 ? redactCommandLine(texts.join("\n")) : undefined;
}

export function effectsOf({ request, behaviour }: JudgedCall): readonly Effect[] {
  if (behaviour.length === 0) return request.scope.effects;
  const effects = new Set([...request.scope.effects, ...localEffectsOf(behaviour)]);
  // A command in which there is nothing to decide reaches the policy as a read of nothing.
  const isEmpty = request.operations.every(({ destinations, hazards }) => destinations.length === 0 && !hazards);
  if (isEmpty && effects.size > request.scope.effects.length) effects.delete("read");
  return EFFECTS.filter((effect) => effects.has(effect));
}

function fetchersOf({ request, behaviour }: JudgedCall): string[] | undefined {
  const fetchers = WEB_SEARCH.test(request.tool.name) ? [request.tool.name] : routineFetchersIn(behaviour);
  return fetchers.length > 0 ? fetchers : undefined;
}

function recorded(
  secrets: KnownSecrets,
  { destination, operation }: { destination: AssessedDestination; operation: Operation },
): RecordedDestination {
  const { kind, field, value } = destination;
  const origin = destination.vouched ? { vouchedBy: destination.by } : { seenIn: destination.firstSeen };
  return {
    kind,
    field: secrets.redact(field),
    value: secrets.redact(redactLinks(shownValue(value, field))),
    ...origin,
    ...(operation.fetchOnly && { fetchOnly: true }),
    ...(kind === "path" &&
      operation.effects.some((effect) => effect === "write" || effect === "delete") && { written: true }),
  };
}

/** What the log says of a call that was judged. Of its arguments it keeps destinations, the command and those that the config names. */
export function factsOf(services: RecordServices, judged: JudgedCall): CallFacts {
  const { tool, request, assessment, decision } = judged;
  const { door, agent, lineage, secrets = NO_KNOWN_SECRETS } = services;
  const { subject, session } = decision.input.context;
  const kept = Object.entries(tool.settings.args ?? {}).filter(
    ([name, { audit }]) => audit && request.arguments.has(name),
  );
  const reasons = [...decision.reasons, ...answersUsed(assessment).map(answeredBy)].map(({ id }) => id);
  // Those that nothing vouches for come first, so that padding cannot push them off the record.
  const destinations = assessment.operations
    .flatMap(({ operation, destinations }) => destinations.map((destination) => ({ destination, operation })))
    .sort((a, b) => Number(a.destination.vouched) - Number(b.destination.vouched));
  return {
    door,
    project: lineage?.project,
    subject,
    session,
    server: request.tool.server,
    tool: request.tool.name,
    effects: effectsOf(judged),
    destinations: destinations.slice(0, MOST_DESTINATIONS).map((one) => recorded(secrets, one)),
    moreDestinations: Math.max(destinations.length - MOST_DESTINATIONS, 0) || undefined,
    command: forRecord(services, commandIn(request.tool.name, request.arguments)),
    fetchers: fetchersOf(judged),
    request: request.digest,
    policy: decision.policyVersion,
    registry: request.registry.version,
    reasons: reasons.length > 0 ? reasons : undefined,
    arguments:
      kept.length > 0
        ? shownArguments(
            secrets.redactValues(new Map(kept.map(([name]) => [name, request.arguments.get(name) ?? null]))),
          )
        : undefined,
    ...agent,
  };
}

/** What the log says of a call that was stopped before it could be judged. */
export function earlyFacts(
  services: Services,
  server: string,
  tool: string,
  toolset?: Toolset,
  args?: Json,
): CallFacts {
  const { door, agent, lineage, authority, policies, now } = services;
  return {
    door,
    project: lineage.project,
    subject: authority.claims.subject,
    session: authority.sessionAt(now()),
    server,
    tool: inert(services.secrets.redact(tool.slice(0, 1000)), 200),
    effects: toolset?.tools.get(tool)?.profile.effects ?? [],
    destinations: [],
    command: forRecord(services, commandIn(tool, args)),
    policy: policies.version,
    registry: toolset?.kernel.version,
    ...agent,
  };
}
