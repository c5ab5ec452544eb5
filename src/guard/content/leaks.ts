// Whether a call would let a secret out: in its arguments, in a file or a commit that it sends, or in its result.

import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import type { Destination } from "../../kernel/operation.ts";
import type { CanonicalRequest } from "../../kernel/request.ts";
import { holdsCredentials } from "../../knowledge/credentials.ts";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { findKeys, type Secret } from "../../knowledge/secrets.ts";
import type { AssessedOperation, Assessment } from "../../lineage/assessment.ts";
import { messageOf } from "../../text/failure.ts";
import { isArray, isObject, type Json, JsonNumber } from "../../text/json.ts";
import { isWithin } from "../../text/within.ts";
import { uncommittedIn, unpushedText } from "../../undo/repository.ts";
import { statusOf } from "../../undo/stamps.ts";
import { realPath, smallText } from "../paths/resolve.ts";
import { type RegisteredTool, runsCommands } from "../tool.ts";
import type { KnownSecrets } from "./known-secrets.ts";

export interface Leak {
  /** A secret that surely leaves is refused. The person decides about one that is shown, or that only looks real. */
  readonly hazard: "sends-secret" | "credentials";
  readonly summary: string;
}

export interface InspectedCall {
  readonly tool: RegisteredTool;
  readonly request: CanonicalRequest;
  readonly facts: readonly Fact[];
  /** Only lineage knows which page a browser has open. */
  readonly assess: (request: CanonicalRequest) => Promise<Assessment>;
}

interface Inspected extends InspectedCall {
  readonly secrets: KnownSecrets;
  readonly masksResults: boolean;
  /** Whether the tool's server is known to run on another machine. */
  readonly isRemote: boolean;
}

const MOST_NAMED = 3;
const MOST_FILES = 500;
const LARGEST_FILE = 32 * 1024 * 1024;

function valuesIn(json: Json): string[] {
  if (typeof json === "string") return [json];
  if (json instanceof JsonNumber) return [json.text];
  return isObject(json) || isArray(json) ? [...json.values()].flatMap(valuesIn) : [];
}

const leavesMachine = (fact: Fact): boolean =>
  fact.kind === "package" || ((fact.kind === "send" || fact.kind === "fetch") && !(fact.host && isLoopback(fact.host)));

function staysHere({ operation: { effects }, destinations }: AssessedOperation): boolean {
  // Writing a secret to a file is a use for it. Reading a file is none, and the server might be elsewhere after all.
  const isHere = ({ kind, value }: Destination): boolean =>
    kind === "path"
      ? effects.includes("write")
      : isLoopback(kind === "url" ? (URL.parse(value)?.hostname ?? "") : value);
  return destinations.length > 0 && destinations.every(isHere);
}

/** A server may pass any argument on, even that of a "read", unless the call is aimed at this machine alone. */
async function argumentsLeave({ tool, request, facts, assess, isRemote }: Inspected): Promise<boolean> {
  if (isRemote || tool.source.derive?.sendsArguments) return true;
  if (tool.source.derive || runsCommands(tool)) return facts.some(leavesMachine);
  const isDeclaredLocal = tool.profile.basis === "config" && String(request.scope.effects) === "write";
  return !isDeclaredLocal && !(await assess(request)).operations.every(staysHere);
}

const namesOf = (secrets: readonly Secret[]): string =>
  new Intl.ListFormat("en-GB").format([...new Set(secrets.map(({ format }) => format))].slice(0, MOST_NAMED));

async function inArguments(call: Inspected): Promise<Leak[]> {
  const { request, secrets } = call;
  // The values alone show a secret that is split over two arguments, and the whole text one that is used as a key.
  const found = [valuesIn(request.arguments).join("\n"), request.text].flatMap((text) => secrets.findWithKeys(text));
  if (found.length === 0 || !(await argumentsLeave(call))) return [];
  return [{ hazard: "sends-secret", summary: `would send a secret (${namesOf(found)})` }];
}

/** The known secrets in a file, or in the env files of a folder. */
function secretsAt(file: string, secrets: KnownSecrets): Secret[] {
  const files = statusOf(realPath(file))?.isDirectory()
    ? secrets.envFiles().filter((one) => isWithin(one, realPath(file)))
    : [file];
  return files.flatMap((one) => secrets.find(smallText(one, LARGEST_FILE) ?? ""));
}

/** Those whose names say that they hold credentials are asked about anyway. */
function inFiles(files: readonly string[], verb: string, secrets: KnownSecrets): Leak[] {
  return [...new Set(files)].slice(0, MOST_FILES).flatMap((file): Leak[] => {
    const found = holdsCredentials(file, true) ? [] : secretsAt(file, secrets);
    return found.length > 0
      ? [{ hazard: "credentials", summary: `${verb} ${file}, which holds a secret (${namesOf(found)})` }]
      : [];
  });
}

function inUploads({ request, facts, secrets }: Inspected): Leak[] {
  const carried = factsOfKind(facts, "send")
    .filter(leavesMachine)
    .flatMap(({ carries = [] }) => factsOfKind(carries, "file"));
  const sends = facts.length === 0 && request.scope.effects.includes("send");
  const attached = request.operations
    .filter(({ effects }) => sends && effects.includes("read"))
    .flatMap(({ destinations }) => destinations.filter(({ kind }) => kind === "path"));
  return inFiles([...carried.map(({ path }) => path), ...attached.map(({ value }) => value)], "sends", secrets);
}

/** Where the result will not be masked, a file that is shown is judged by what it holds. */
function inResult({ facts, secrets, masksResults }: Inspected): Leak[] {
  const shown = factsOfKind(facts, "file").filter(
    ({ access, how, path, mayFailAfter }) =>
      access === "read" &&
      (how === undefined || how === "select") &&
      (!masksResults || mayFailAfter) &&
      !statusOf(path)?.isDirectory(),
  );
  return inFiles(
    shown.map(({ path }) => path),
    "may show",
    secrets,
  );
}

/** What a line that commits before it pushes would add to the commits that exist now. */
async function aboutToBeCommitted(facts: readonly Fact[], folder: string): Promise<string[]> {
  const commits = factsOfKind(facts, "git").some(({ subcommand }) => subcommand === "commit");
  if (!commits) return [];
  const files = ((await uncommittedIn(folder, [])) ?? []).filter(({ staged }) => staged);
  for (const stage of factsOfKind(facts, "git-stage"))
    for (const file of (await uncommittedIn(stage.folder, stage.targets)) ?? [])
      if (stage.force || file.how !== "ignored") files.push(file);
  return files.map(({ path }) => path);
}

async function inPush({ facts, secrets }: Inspected, { folder, targets }: FactOf<"git-push">): Promise<Leak[]> {
  const commits = await unpushedText(folder, targets.length > 0 ? targets : ["HEAD"]);
  const pending = await aboutToBeCommitted(facts, folder);
  const known = [...secrets.find(commits), ...pending.flatMap((file) => secretsAt(file, secrets))];
  if (known.length > 0)
    return [{ hazard: "sends-secret", summary: `would push commits that hold a secret (${namesOf(known)})` }];
  // A key that is known only by its format may be a test's, and a refusal would leave no way to push that.
  const keys = [commits, ...pending.map((file) => smallText(file) ?? "")].flatMap(findKeys);
  return keys.length > 0
    ? [{ hazard: "credentials", summary: `pushes commits that hold what looks like a secret (${namesOf(keys)})` }]
    : [];
}

const unchecked = (error: unknown): Leak[] => [
  { hazard: "credentials", summary: `pushes commits that could not be searched for secrets (${messageOf(error)})` },
];

export async function leaksOf(call: Inspected): Promise<Leak[]> {
  const leaks = [...(await inArguments(call)), ...inUploads(call), ...inResult(call)];
  for (const push of factsOfKind(call.facts, "git-push")) leaks.push(...(await inPush(call, push).catch(unchecked)));
  return leaks;
}
