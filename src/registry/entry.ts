import type { Span } from "../surface/source.ts";
import { canonical, type Json, type JsonLike, type JsonObject, toJson } from "../text/json.ts";
import { describeChange } from "./change.ts";
import { comparable, normal, normalDigest, toolDigest } from "./normal.ts";
import { redacted } from "./redact.ts";

export const KINDS = [
  "server",
  "instructions",
  "tool",
  "skill",
  "agent",
  "command",
  "rules",
  "hook",
  "setting",
  "script",
  "manifest",
] as const;
export type Kind = (typeof KINDS)[number];

/** What a reviewer reads in `content` is what gets compared: no digest can stand for something else. */
export interface Pin {
  readonly content: JsonObject;
  /** Only where a secret was left out of `content`. It covers what is not shown. */
  readonly digest?: string;
}

export interface Entry extends Pin {
  readonly kind: Kind;
  readonly id: string;
  /** Relative to the locked folder. */
  readonly file: string;
}

/** `layOut` may rearrange the redacted content, so that it reads well in a diff. */
export function pin(
  content: { readonly [key: string]: JsonLike | undefined },
  layOut = (json: Json): Json => json,
): Pin {
  const whole = normal(toJson(content));
  const shown = normal(redacted(whole));
  const digest = canonical(shown) === canonical(whole) ? undefined : normalDigest(whole);
  return { content: layOut(comparable(shown)) as JsonObject, digest };
}

export const identityOf = ({ content, digest }: Pin): string => `${toolDigest(content)} ${digest ?? ""}`;

/** What changed, for a person to read; empty if nothing did. */
export function changeBetween(locked: Pin, current: Pin): string {
  if (identityOf(locked) === identityOf(current)) return "";
  return describeChange(locked.content, current.content) || "a redacted value changed";
}

/** An entry for what is there now, with the place to point at. */
export interface Found extends Entry {
  readonly span: Span;
  /** Set for a script or a setting that only a lock with `pinsAllScripts` is sure to hold. */
  readonly needsFullLock?: boolean;
}
