import { bounded } from "../commands/data-flow.ts";
import type { Fact } from "../facts.ts";
import { UNKNOWN } from "../shell/command.ts";

export interface CallArguments {
  readonly args: readonly Value[];
  readonly named: ReadonlyMap<string, Value>;
}

/** What is known of a value without running the code. */
export interface Value {
  /** Each text that it may be, with `UNKNOWN` for the pieces that cannot be told. */
  readonly texts: readonly string[];
  /** The reads, responses, decodings and encodings that went into it. Its items and fields have their own. */
  sources: readonly Fact[];
  /** The library object that it is, such as `os.path` or `requests.Session()`. */
  readonly name?: string | undefined;
  readonly items?: Value[] | undefined;
  fields?: Map<string, Value> | undefined;
  /** Set for a function or a class of the code's own. */
  readonly invoke?: ((given: CallArguments) => Value) | undefined;
  readonly isGetter?: boolean | undefined;
  /** Set for an open file, connection or process: takes what is written to it. */
  sink?: ((data: Value) => void) | undefined;
}

const MOST_TEXTS = 32;
const LONGEST_STAND_IN = 200;
const LONGEST_TEXT = 100_000;
/** Past this much work, the parts of two containers are no longer matched up. */
const MOST_JOINED = 500;

/** Counts the work done on values, so that the interpreter can bound it. It only ever grows. */
export const meter = { work: 0 };

/** These mark a value as someone else's choice. They have no place, and are nothing that a request could give away. */
export const INPUT: Fact = { kind: "input", start: 0, end: 0 };
export const ARGUMENT: Fact = { kind: "argument", start: 0, end: 0 };
export const LISTED: Fact = { kind: "listed", start: 0, end: 0 };
export const isMark = (source: Fact): boolean => source === INPUT || source === ARGUMENT || source === LISTED;

export const unknown = (sources: readonly Fact[] = []): Value => ({ texts: [UNKNOWN], sources });
export const named = (name: string, sources: readonly Fact[] = []): Value => ({ ...unknown(sources), name });
export const list = (items: Value[]): Value => ({ ...unknown(), items });

export function textValue(texts: string | readonly string[], sources: readonly Fact[] = []): Value {
  const all = typeof texts === "string" ? [texts] : [...new Set(texts)];
  meter.work += all.length + ((all[0]?.length ?? 0) >> 8);
  const kept = all.slice(0, MOST_TEXTS).map((text) => (text.length > LONGEST_TEXT ? UNKNOWN : text));
  return { texts: all.length > MOST_TEXTS || all.length === 0 ? [...kept, standInFor(all)] : kept, sources };
}

/** For texts that are too many to keep. Their common beginning still tells a program or a host. */
function standInFor([first = "", ...others]: readonly string[]): string {
  let length = Math.min(first.length, LONGEST_STAND_IN);
  for (const other of others) while (!other.startsWith(first.slice(0, length))) length--;
  return first.slice(0, length).replace(/\0.*/s, "") + UNKNOWN;
}

export const isKnownText = (text: string): boolean => !text.includes(UNKNOWN);

/** The text, if the value can be only that one. */
export function constantOf(value: Value | undefined): string | undefined {
  const [text, other] = value?.texts ?? [];
  return text !== undefined && other === undefined && isKnownText(text) ? text : undefined;
}

export const partsOf = ({ items = [], fields }: Value): Value[] => [...items, ...(fields?.values() ?? [])];

/** Whether all of a value is spelled out in the code. */
export const isLiteral = (value: Value, depth = 3): boolean =>
  value.items || value.fields
    ? depth > 0 && value.sources.every(isMark) && partsOf(value).every((part) => isLiteral(part, depth - 1))
    : value.texts.every(isKnownText);

/** All that went into these values, at any depth. */
export function sourcesOf(...values: readonly (Value | undefined)[]): readonly Fact[] {
  const seen = new Set(values);
  const sources: Fact[] = [];
  for (const value of seen) {
    if (!value) continue;
    sources.push(...value.sources);
    if (value.items || value.fields) for (const part of partsOf(value)) seen.add(part);
  }
  meter.work += seen.size + sources.length;
  return bounded(sources);
}

export const isListed = (value: Value | undefined): boolean => sourcesOf(value).includes(LISTED);

/** The result of a computation on these values that the analysis does not follow. */
export const derivedFrom = (...values: readonly (Value | undefined)[]): Value => unknown(sourcesOf(...values));

export const withSource = (value: Value, source: Fact): Value => ({ ...value, sources: [...value.sources, source] });

export function taintWith(receiver: Value, data: Value): void {
  receiver.sources = bounded([...receiver.sources, ...sourcesOf(data)]);
}

/** The value with each of its texts changed. */
export const mapTexts = (value: Value, change: (text: string) => string): Value =>
  textValue(value.texts.map(change), sourcesOf(value));

/** Combines the texts of the values in turn, in every way that they may be. */
export function combine(values: readonly Value[], join: (left: string, right: string) => string): Value {
  const [first = textValue(""), ...rest] = values;
  let { texts } = first;
  for (const next of rest) {
    ({ texts } = textValue(texts.flatMap((left) => next.texts.map((right) => join(left, right)))));
  }
  return textValue(texts, bounded(values.flatMap((value) => sourcesOf(value))));
}

export const concatenate = (values: readonly Value[], separator = ""): Value =>
  combine(
    values,
    (left, right) => left + separator + (left.endsWith(UNKNOWN) && right === UNKNOWN && !separator ? "" : right),
  );

/** Joins the segments of a path. One that is absolute starts afresh. */
export const joinPath = (segments: readonly Value[]): Value =>
  combine(segments, (left, right) => (/^[/~]/.test(right) ? right : `${left.replace(/\/$/, "")}/${right}`));

function unionOfTwo(a: Value, b: Value, limit: number): Value {
  meter.work++;
  if (a === b) return a;
  const plain = { ...b, ...a, texts: textValue([...a.texts, ...b.texts]).texts };
  const kept = { name: a.name ?? b.name, invoke: a.invoke ?? b.invoke, sink: a.sink ?? b.sink };
  const hasParts = (a.items && b.items) || (a.fields && b.fields);
  if (hasParts && meter.work > limit)
    return { texts: plain.texts, ...kept, sources: [], fields: new Map([[UNKNOWN, list([a, b])]]) };
  const both = (left: Value | undefined, right: Value | undefined): Value =>
    left && right ? unionOfTwo(left, right, limit) : (left ?? right ?? unknown());
  meter.work += partsOf(a).length;
  const length = Math.max(a.items?.length ?? 0, b.items?.length ?? 0);
  const keys = new Set([...(a.fields?.keys() ?? []), ...(b.fields?.keys() ?? [])]);
  return {
    ...plain,
    ...kept,
    sources: bounded([...a.sources, ...b.sources]),
    items:
      a.items && b.items ? Array.from({ length }, (_, at) => both(a.items?.[at], b.items?.[at])) : (a.items ?? b.items),
    fields:
      a.fields && b.fields
        ? new Map(Array.from(keys, (key) => [key, both(a.fields?.get(key), b.fields?.get(key))]))
        : (a.fields ?? b.fields),
  };
}

/** A value that may be any of these. */
export const unionOf = (values: readonly Value[]): Value =>
  values.length === 0 ? unknown() : values.reduce((a, b) => unionOfTwo(a, b, meter.work + MOST_JOINED));

/** What a loop over the value would see. */
export function elementsOf(value: Value): Value[] {
  const own = (part: Value): Value =>
    value.sources.length === 0 ? part : { ...part, sources: bounded([...part.sources, ...value.sources]) };
  if (value.items?.length) return value.items.map(own);
  // A loop over the environment sees its names alone.
  if (value.name === "environ") return [named("environ.name")];
  return [derivedFrom(value)];
}

/** An argument by name, or else the field of that name in an object of options. */
export function optionOf({ args, named: given }: CallArguments, ...keys: readonly string[]): Value | undefined {
  const tables = [given, ...args.map(({ fields }) => fields)];
  return keys.flatMap((key) => tables.flatMap((table) => table?.get(key) ?? []))[0];
}
