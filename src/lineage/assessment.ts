import type { Destination, Operation } from "../kernel/operation.ts";
import type { Mark } from "./marks.ts";

export type Provenance =
  | { readonly vouched: true; readonly by: "scope" | "prompt" }
  | { readonly vouched: true; readonly by: "output"; readonly source: string }
  | {
      readonly vouched: false;
      /** The tool or resource in whose output it first appeared, if that is known. */
      readonly firstSeen?: string;
    };

export interface AssessedOperation {
  readonly operation: Operation;
  /** It has a destination, and every one is vouched. */
  readonly vouched: boolean;
  readonly destinations: readonly (Destination & Provenance)[];
}

export interface Assessment {
  readonly tainted: boolean;
  /** The output that first tainted the session. Absent where the door's coverage is the cause. */
  readonly taintedBy: string | undefined;
  readonly operations: readonly AssessedOperation[];
}

/** A mark's source is one of these, then a colon and the tool's name. */
export type Origin = "prompt" | "output" | "catalogue";
export const sourceOf = (origin: Origin, name: string): string => `${origin}:${name}`;
const originOf = ({ source }: Mark): string => source.slice(0, source.indexOf(":"));
const nameOf = ({ source }: Mark): string => source.slice(source.indexOf(":") + 1);

/** Only the user can choose a password: a name in the scope or in a listing is one that an attacker may know. */
export const isPassword = ({ field }: Destination): boolean => /pass(?:word|wd|phrase|code)$/i.test(field);

/** What the marks on one value, oldest first, say for an operation on it. */
export function provenanceOf({ effects }: Operation, destination: Destination, marks: readonly Mark[]): Provenance {
  const vouches = marks.filter(({ type }) => type === "vouch");
  if (vouches.some((mark) => originOf(mark) === "prompt")) return { vouched: true, by: "prompt" };
  // Being listed is not being chosen: a listing holds everything that could be deleted, a catalogue anyone to pay.
  const usable =
    effects.includes("delete") || isPassword(destination)
      ? undefined
      : vouches.find((mark) => originOf(mark) === "output" || !effects.includes("pay"));
  if (usable) return { vouched: true, by: "output", source: nameOf(usable) };
  const first = marks.find(({ type }) => type !== "written");
  return first ? { vouched: false, firstSeen: nameOf(first) } : { vouched: false };
}
