import path from "node:path";
import type { Destination, Operation } from "../kernel/operation.ts";
import { isLoopback } from "../knowledge/endpoints.ts";
import { withParents } from "../text/within.ts";
import {
  accessOf,
  covers,
  type Grant,
  grantFor,
  grantKey,
  runsLaterGrants,
  type ToolAddress,
  toolGrant,
} from "./grants.ts";
import { keyOf, onServer } from "./keys.ts";
import type { LineageMark } from "./marks.ts";
import { type DestinationScope, inScope } from "./scope.ts";

type Provenance =
  | { readonly vouched: true; readonly by: "scope" | "prompt" | "host" }
  /** `source` is the tool whose output it was, or the question that was answered. */
  | { readonly vouched: true; readonly by: "output" | "answer"; readonly source: string }
  | {
      readonly vouched: false;
      /** The tool or resource in whose output it first appeared, if that is known. */
      readonly firstSeen?: string;
    };

export type AssessedDestination = Destination & Provenance;

export interface AssessedOperation {
  readonly operation: Operation;
  /** It has a destination, and every one is vouched. */
  readonly vouched: boolean;
  /** The questions whose answers cover the very tool, or the very files that run later. */
  readonly approvedBy: readonly string[];
  /** For an action in a browser, the open page. */
  readonly destinations: readonly AssessedDestination[];
}

export interface Assessment {
  readonly tainted: boolean;
  /** The output that first tainted the session. Absent where the door's coverage is the cause. */
  readonly taintedBy: string | undefined;
  readonly operations: readonly AssessedOperation[];
}

/** A yes that holds for the session. */
export interface SessionAnswer {
  /** That of its question. */
  readonly id: string;
  readonly grants: readonly Grant[];
}

/** What the guard knows of a call's surroundings. Paths are resolved. */
export interface CallContext extends ToolAddress {
  readonly scope: DestinationScope;
  /** Whether a prompt or an answer can open a path that is out of the scope. */
  readonly mayOpen: (path: string) => boolean;
  /** Whether a yes can cover later calls of the tool that name no destination. */
  readonly mayGrantTool: boolean;
  /** Read only for a call that the scope does not settle. */
  readonly answers: () => Promise<readonly SessionAnswer[]>;
}

/** A mark's source is one of these, then a colon and the tool's name. */
type MarkOrigin = "prompt" | "host" | "output" | "catalogue";
export const sourceOf = (origin: MarkOrigin, name: string): string => `${origin}:${name}`;
const originOf = ({ source }: LineageMark): string => source.slice(0, source.indexOf(":"));
const nameOf = ({ source }: LineageMark): string => source.slice(source.indexOf(":") + 1);

const DEEPEST_FOLDER = 32;

/** Only the user can choose a password: a name in the scope or in a listing is one that an attacker may know. */
const isPassword = ({ field }: Destination): boolean => /pass(?:word|wd|phrase|code)$/i.test(field);

/** The narrowest grant that would cover an operation on a destination, if any may. */
export function neededGrant(operation: Operation, destination: Destination, context: CallContext): Grant | undefined {
  const access = accessOf(operation);
  const closed = destination.kind === "path" ? !context.mayOpen(destination.value) : isPassword(destination);
  return access === undefined || closed ? undefined : grantFor(access, destination, context);
}

export function isInScope(operation: Operation, destination: Destination, context: CallContext): boolean {
  if (destination.kind === "path") return destination.flags?.includes("outside_scope") === false;
  if (isPassword(destination)) return false;
  // What is typed into a page of this machine does not leave it.
  const staysHere = operation.onPage === true && isLoopback(URL.parse(destination.value)?.hostname ?? "");
  if (inScope(context.scope, destination, operation.fetchOnly === true || staysHere)) return true;
  const { access, kind, value = "" } = neededGrant(operation, destination, context) ?? {};
  return (
    access === "fetch" && kind === "repository" && inScope(context.scope, { ...destination, kind: "name", value }, true)
  );
}

/** The key under which a prompt vouches for reading a file, or all that a folder holds. */
export const readKey = (value: string): string => grantKey({ access: "read", kind: "folder", value });

/** The keys under which a prompt may have named a file, or a folder above it other than the root. */
const readKeys = (file: string): string[] =>
  withParents(file.split(path.sep, DEEPEST_FOLDER).join(path.sep)).slice(0, -1).map(readKey);

/** The keys of the marks that speak of a destination which the scope does not hold. */
export function keysOf(operation: Operation, destination: Destination, context: CallContext): string[] {
  const needed = neededGrant(operation, destination, context);
  if (destination.kind === "path") return needed?.access === "read" ? readKeys(needed.value) : [];
  const keys = [onServer(keyOf(destination), context.server)];
  if (needed?.kind === "repository" && needed.access === "fetch")
    keys.push(grantKey(needed), keyOf({ kind: "name", value: needed.value }));
  // A user who names a site means it to be read and, in a browser, used.
  if (needed?.kind === "host" && (needed.access === "fetch" || operation.onPage))
    keys.push(grantKey({ ...needed, access: "fetch" }));
  return keys;
}

/** What the marks on a destination, oldest first, and the session's answers say for an operation on it. */
export function provenanceOf(
  operation: Operation,
  destination: Destination,
  {
    marks,
    answers,
    context,
  }: { marks: readonly LineageMark[]; answers: readonly SessionAnswer[]; context: CallContext },
): Provenance {
  const { effects } = operation;
  const vouches = marks.filter(({ type }) => type === "vouch");
  if (vouches.some((mark) => originOf(mark) === "prompt")) return { vouched: true, by: "prompt" };
  if (vouches.some((mark) => originOf(mark) === "host")) return { vouched: true, by: "host" };
  // A listing names everything that could be deleted, and a catalogue anyone who could be paid, so neither is a choice.
  const usable =
    effects.includes("delete") || isPassword(destination)
      ? undefined
      : vouches.find((mark) => originOf(mark) === "output" || !effects.includes("pay"));
  if (usable) return { vouched: true, by: "output", source: nameOf(usable) };
  const needed = neededGrant(operation, destination, context);
  const answer = needed && answers.find(({ grants }) => grants.some((grant) => covers(grant, needed)));
  if (answer) return { vouched: true, by: "answer", source: answer.id };
  const first = marks.find(({ type }) => type !== "written");
  return first ? { vouched: false, firstSeen: nameOf(first) } : { vouched: false };
}

/** The grants that an operation needs for what it is, wherever it is aimed. */
export function exactGrants(operation: Operation, context: CallContext): Grant[] {
  const [access, { destinations, onPage, repeats }] = [accessOf(operation), operation];
  if (access === "write") return runsLaterGrants(destinations);
  if (repeats) return [{ access: access ?? "execute", kind: "command", value: repeats }];
  const runsCode = access === "execute" && destinations.every(({ kind }) => kind !== "path");
  const sendsToItsService = access === "send" && destinations.length === 0 && !onPage;
  return context.mayGrantTool && (runsCode || sendsToItsService) ? [toolGrant(access, context)] : [];
}

/** The answers that together hold all of these very grants, or none. */
export function answersHolding(needed: readonly Grant[], answers: readonly SessionAnswer[]): string[] {
  const ids = needed.map(
    (one) => answers.find(({ grants }) => grants.some((grant) => grantKey(grant) === grantKey(one)))?.id,
  );
  return ids.every((id) => id !== undefined) ? ids : [];
}

/** The questions whose earlier answers a call relies on. */
export function answersUsed({ operations }: Assessment): string[] {
  const vouching = operations.flatMap(({ destinations }) =>
    destinations.flatMap((one) => (one.vouched && one.by === "answer" ? [one.source] : [])),
  );
  return [...new Set([...vouching, ...operations.flatMap(({ approvedBy }) => approvedBy)])];
}
