// Whether a call would let a secret out: in its arguments, in a file that it sends, or in its result.

import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { isKnown, valuesOf } from "../../effects/shell/command.ts";
import type { Destination } from "../../kernel/operation.ts";
import type { CanonicalRequest } from "../../kernel/request.ts";
import { holdsCredentials } from "../../knowledge/credentials.ts";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { findSecrets, type Secret } from "../../knowledge/secrets.ts";
import type { AssessedOperation, Assessment } from "../../lineage/assessment.ts";
import { isArray, isObject, type Json, JsonNumber } from "../../text/json.ts";
import { statusOf } from "../../undo/stamps.ts";
import { type RegisteredTool, runsCommands } from "../tools/tool.ts";
import { type KnownSecrets, namesOf, someKeyOrString } from "./known-secrets.ts";

export interface Leak {
  /** A secret that surely leaves is refused. The person decides about one that is shown, or that only looks real. */
  readonly hazard: "sends-secret" | "credentials";
  readonly summary: string;
  /** Set if it goes to the model, so that a yes lifts the mask. */
  readonly isShown?: boolean;
}

export interface InspectedCall {
  readonly tool: RegisteredTool;
  readonly request: CanonicalRequest;
  readonly facts: readonly Fact[];
  /** Only lineage knows which page a browser has open. */
  readonly assess: (request: CanonicalRequest) => Promise<Assessment>;
}

/** What the session knows. `isRemote` says that the tool's server runs on another machine. */
interface LeakContext {
  readonly secrets: KnownSecrets;
  readonly masksResults: boolean;
  readonly isRemote: boolean;
}

const MOST_FILES = 500;
/** Most programs that download something by its name do so after one of these words, whether the table knows it or not. */
const ASKS_A_SERVICE = /^(?:install|add|require|search|pull|fetch|download|clone|info|(?:\w+:)?get)$/;

/** Each string and number, on a line of its own. */
function valuesIn(json: Json): string {
  if (typeof json === "string") return `${json}\n`;
  if (json instanceof JsonNumber) return `${json.text}\n`;
  let lines = "";
  if (isObject(json) || isArray(json)) for (const value of json.values()) lines += valuesIn(value);
  return lines;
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

/** A connection by a service's own client, such as a database's. */
const isClientConnection = (fact: Fact): boolean =>
  fact.kind === "send" && fact.to?.kind === "host" && fact.channel === undefined;

/** The arguments that are neither a password nor the value of an option. */
const namesIn = (words: readonly string[]): string[] =>
  words.filter((word, index) => !namesSecret(word.replace(/=.*/s, "")) && !words[index - 1]?.startsWith("-"));

/** Whether a secret that stands somewhere in a command line may leave with this one thing that the line does. */
function mayCarrySecret(fact: Fact, facts: readonly Fact[], secrets: KnownSecrets): boolean {
  const args = fact.command?.args ?? [];
  const words = valuesOf(args);
  const holdsSecret = (texts: readonly string[]): boolean => secrets.findWithKeys(texts.join("\n")).length > 0;
  // Docker's login is its socket, which is on this machine.
  if (fact.kind === "login") return fact.login !== "docker" && holdsSecret(words);
  if (fact.kind === "run")
    return words.slice(0, 2).some((word) => ASKS_A_SERVICE.test(word)) && holdsSecret(namesIn(words));
  if (!leavesMachine(fact)) return false;
  // A client may sign in to the server that the password is for.
  if (fact.kind === "send" && isClientConnection(fact)) return !secrets.namesHost(fact.host ?? "");
  const asksRegistry = fact.kind === "package" || (fact.kind === "fetch" && fact.configured);
  const { command } = fact;
  if (!asksRegistry || !command || command.input || !args.every(isKnown)) return true;
  // A registry hears only what its client is given. Of a package that is then run, that is the name.
  const packages = factsOfKind(facts, "package").filter((one) => one.command === command);
  if (packages.length > 0) return holdsSecret(packages.flatMap(({ spec, index = "" }) => [spec, index]));
  return holdsSecret([...words, ...valuesOf([...command.assignments.values()])]);
}

/** Holds at every door, also where no secret is known by its value. A database's URL may hold its own password. */
export function sendsSecretByFormat({ request, facts }: InspectedCall): boolean {
  if (!request.scope.effects.includes("send")) return false;
  const requests = facts.filter(leavesMachine);
  if (requests.length > 0 && requests.every(isClientConnection)) return false;
  return someKeyOrString(request.arguments, (text) => findSecrets(text).length > 0);
}

/** A server may pass any argument on, even that of a "read", unless the call is aimed at this machine alone. */
async function argumentsLeave(
  { tool, request, facts, assess }: InspectedCall,
  { isRemote, secrets }: LeakContext,
): Promise<boolean> {
  if (isRemote || tool.source.derive?.sendsArguments) return true;
  if (tool.source.derive || runsCommands(tool)) return facts.some((fact) => mayCarrySecret(fact, facts, secrets));
  const isDeclaredLocal = tool.profile.basis === "config" && String(request.scope.effects) === "write";
  return !isDeclaredLocal && !(await assess(request)).operations.every(staysHere);
}

export function secretsInArguments({ request, facts }: InspectedCall, secrets: KnownSecrets): Secret[] {
  // The values alone show a secret that is split over two arguments, and the whole text one that is used as a key.
  let text = valuesIn(request.arguments) + request.text;
  // A script that the line runs may spell one out too.
  for (const fact of facts)
    if ((fact.kind === "send" || fact.kind === "fetch") && leavesMachine(fact))
      text += `\n${fact.to?.value}\n${fact.body}`;
  return secrets.findWithKeys(text);
}

/** Those whose names say that they hold credentials are asked about anyway. */
function inFiles(files: readonly string[], verb: string, secrets: KnownSecrets): Leak[] {
  return [...new Set(files)].slice(0, MOST_FILES).flatMap((file): Leak[] => {
    const found = holdsCredentials(file, true) ? [] : secrets.textsAt(file).flatMap((text) => secrets.find(text));
    return found.length > 0
      ? [{ hazard: "credentials", summary: `${verb} ${file}, which holds a secret (${namesOf(found)})` }]
      : [];
  });
}

/** A command's facts say what it sends. A server's tool that sends is taken to attach the files that it reads. */
function uploadedFiles({ request, facts }: InspectedCall): string[] {
  if (facts.length > 0) {
    const carried = factsOfKind(facts, "send").flatMap((send) => (leavesMachine(send) && send.carries) || []);
    return factsOfKind(carried, "file").map(({ path }) => path);
  }
  const reads = request.operations.filter(({ effects }) => effects.includes("read"));
  return reads.flatMap(({ destinations }) => destinations.flatMap(({ kind, value }) => (kind === "path" ? value : [])));
}

/** The files that would be shown where no mask can be put. */
function unmaskedFiles({ facts }: InspectedCall, masksResults: boolean): string[] {
  // No mask finds a secret in a compressed archive that is printed in base64.
  const encoded = new Set(factsOfKind(facts, "encodes").flatMap(({ command }) => command?.input?.from ?? []));
  const isUnmasked = ({ path, mayFailAfter, command }: FactOf<"file">): boolean | undefined =>
    statusOf(path)?.isDirectory() ? command && encoded.has(command) : !masksResults || mayFailAfter;
  return factsOfKind(facts, "file")
    .filter((file) => file.access === "read" && (file.how ?? "select") === "select" && isUnmasked(file))
    .map(({ path }) => path);
}

/** `given` are the secrets in the call's arguments. */
export async function leaksOf(call: InspectedCall, given: readonly Secret[], context: LeakContext): Promise<Leak[]> {
  const { secrets, masksResults } = context;
  const leaves = given.length > 0 && (await argumentsLeave(call, context));
  if (leaves && given.some(({ weak }) => !weak))
    return [{ hazard: "sends-secret", summary: `would send a secret (${namesOf(given)})` }];
  const leaks: Leak[] = leaves
    ? [{ hazard: "credentials", summary: `sends what looks like a password (${namesOf(given)})` }]
    : [];
  if (call.facts.length === 0 && !call.request.scope.effects.includes("send")) return leaks;
  return [
    ...leaks,
    ...inFiles(uploadedFiles(call), "sends", secrets),
    ...inFiles(unmaskedFiles(call, masksResults), "may show", secrets).map((leak) => ({ ...leak, isShown: true })),
  ];
}

/** Whether a call is there to read credentials. To change them, or to sign in with them, it need show none. */
export function readsCredentials({ request, facts }: InspectedCall): boolean {
  const isSecretRead = facts.length === 0 || facts.some(({ kind }) => kind === "secret");
  return request.operations.some(
    ({ effects, hazards, destinations }) =>
      (isSecretRead && hazards?.includes("credentials")) ||
      (effects.includes("read") && destinations.some(({ flags }) => flags?.includes("credentials"))),
  );
}
