// Strings, lists and dictionaries: calls that do nothing to the machine, but through which values travel.
import { UNKNOWN } from "../../shell/command.ts";
import {
  combine,
  concatenate,
  constantOf,
  derivedFrom,
  elementsOf,
  isKnownText,
  isMark,
  list,
  mapTexts,
  named,
  optionOf,
  partsOf,
  sourcesOf,
  taintWith,
  textValue,
  unionOf,
  unknown,
  type Value,
  withSource,
} from "../value.ts";
import { givenTo, type LibraryCall, type LibraryEntry, on } from "./call.ts";

const MOST_ITEMS = 500;

/** Fills `%s` and `{}` placeholders. */
export function format(
  template: Value,
  placeholder: RegExp,
  args: readonly Value[],
  fields?: ReadonlyMap<string, Value>,
): Value {
  const pieces = (constantOf(template) ?? UNKNOWN).split(placeholder);
  let next = 0;
  const parts = pieces.map((piece = "", index) => {
    if (index % 2 === 0) return textValue(piece);
    return fields?.get(piece) ?? args[piece === "" ? next++ : Number(piece)] ?? unknown();
  });
  return textValue(concatenate(parts).texts, sourcesOf(template, ...args, ...(fields?.values() ?? [])));
}

export const PERCENT_PLACEHOLDER = /%(?:\((\w+)\))?[-\d.]{0,9}[sdrf]/;
const BRACE_PLACEHOLDER = /\{(\w*)(?:[:!][^{}]{0,20})?\}/;

function join({ receiver, args: [given = textValue(",")] }: LibraryCall): Value {
  // Python calls it on the separator, and JavaScript on the list.
  const [parts, separator] = receiver.items ? [receiver, given] : [given, receiver];
  const texts = parts.items && concatenate(parts.items, constantOf(separator) ?? UNKNOWN).texts;
  return textValue(texts ?? UNKNOWN, sourcesOf(parts, separator));
}

function split({ receiver, args: [separator] }: LibraryCall): Value {
  const [text, mark] = [constantOf(receiver), separator ? constantOf(separator) : /\s+/];
  const parts = mark === undefined ? undefined : text?.split(mark);
  if (!parts || parts.length > MOST_ITEMS) return { ...receiver, items: undefined };
  return list(parts.map((part) => textValue(part, receiver.sources)));
}

/** Writing a string backwards is a common disguise, so it counts as a decoding. */
function reverse({ receiver, args: [given = unknown()], method, trace }: LibraryCall): Value {
  const value = method === "reversed" || method === "strrev" ? given : receiver;
  const backwards = value.items
    ? list(value.items.toReversed())
    : mapTexts(value, (text) => [...text].reverse().join(""));
  const isText = constantOf(value) !== undefined || value.items?.every((item) => constantOf(item)?.length === 1);
  return isText ? withSource(backwards, trace.fact({ kind: "decodes" })) : backwards;
}

function slice({ receiver, args }: LibraryCall): Value {
  const bounds = args.map((bound) => Number(constantOf(bound)));
  if (bounds.some(Number.isNaN)) return derivedFrom(receiver);
  if (receiver.items) return { ...receiver, items: receiver.items.slice(...bounds) };
  return mapTexts(receiver, (text) => (isKnownText(text) ? text.slice(...bounds) : UNKNOWN));
}

function replace({ receiver, args: [old, fresh = unknown()], trace, method }: LibraryCall): Value {
  const wanted = constantOf(old);
  if (!wanted) return derivedFrom(receiver, fresh);
  const once = trace.language === "javascript" && method === "replace";
  return combine([receiver, fresh], (text, put) => {
    // A text that grows by its own length at every character would fill the memory.
    if (text.length * put.length > 1e6) return UNKNOWN;
    return text[once ? "replace" : "replaceAll"](wanted, () => put);
  });
}

/** `map`, `forEach` and their like, as methods or as Python's functions. */
function each({ receiver, args: [callback = unknown(), given], name, method, apply, trace }: LibraryCall): Value {
  const source = given && (name === method || trace.language === "python") ? given : receiver;
  const results = elementsOf(source).map((element) => apply(callback, [element]));
  if (/^(?:map|flatMap)$/.test(method)) return source.items ? list(results) : derivedFrom(...results);
  return method === "filter" ? source : method === "find" ? unionOf(elementsOf(source)) : unknown();
}

function reduce({ receiver, args: [callback = unknown(), initial = unknown()], apply }: LibraryCall): Value {
  return elementsOf(receiver).reduce((sum, element) => apply(callback, [sum, element]), initial);
}

function add(call: LibraryCall): Value {
  const { receiver, args, method } = call;
  const added = method === "extend" ? args.flatMap(elementsOf) : args;
  const fits = receiver.items && !receiver.fields && receiver.items.length < MOST_ITEMS;
  if (fits && /^(?:append|push|extend|add)$/.test(method)) receiver.items.push(...added.slice(0, MOST_ITEMS));
  else if (method === "update" && args[0]?.fields && args[0].sources.every(isMark) && !receiver.fields)
    receiver.fields = new Map(args[0].fields);
  else taintWith(receiver, givenTo(call));
  return derivedFrom(receiver);
}

/** The dictionary that `Object.keys(x)` or `x.keys()` is about. */
const tableOf = ({ name, receiver, args: [given] }: LibraryCall): Value =>
  name.startsWith("Object.") && given ? given : receiver;

function entries(call: LibraryCall): Value {
  const table = tableOf(call);
  if (table.name === "environ" && call.method === "keys") return list([named("environ.name")]);
  if (!table.fields?.size || table.name) return derivedFrom(table);
  const pairs = Array.from(table.fields, ([key, value]) => {
    if (call.method === "keys") return textValue(key);
    return call.method === "values" ? value : list([textValue(key), value]);
  });
  return { ...list(pairs), sources: table.sources };
}

function promise({ args: [executor = unknown()], apply }: LibraryCall): Value {
  const results: Value[] = [];
  const resolve: Value = {
    ...unknown(),
    invoke({ args }): Value {
      results.push(...args);
      return unknown();
    },
  };
  apply(executor, [resolve]);
  return unionOf(results);
}

/** `f.call(self, a, b)` and `f.apply(self, [a, b])`. */
function callIndirectly({ receiver, args: [, ...rest], method, apply }: LibraryCall): Value | undefined {
  if (!receiver.invoke && !receiver.name) return undefined;
  return apply(receiver, method === "call" ? rest : rest.flatMap(partsOf));
}

/** A thread that is given a library's function. One of the code's own is followed as any callback is. */
function startThread(call: LibraryCall): undefined {
  const [target, args, options] = ["target", "args", "kwargs"].map((key) => optionOf(call, key));
  if (target?.name && !target.invoke) call.apply(target, [...(args?.items ?? []), ...(options ? [options] : [])]);
}

export const DATA: readonly LibraryEntry[] = [
  on(
    `str String bytes list tuple set sorted iter Array.from Promise.{resolve,all} Object.freeze shlex.split
    textwrap.dedent {util.,}promisify`,
    ({ args }) => args[0] ?? list([]),
  ),
  on(
    "*.{strip,lstrip,rstrip,trim,trimStart,trimEnd,toString,to_s,copy,as_posix,valueOf,catch,finally,bind}",
    ({ receiver }) => receiver,
  ),
  on("*.{encode,decode}", ({ receiver, args }) => ({ ...receiver, sources: sourcesOf(receiver, ...args) })),
  on(
    `len bool int float Boolean Number isinstance type any all
    *.{includes,startswith,endswith,startsWith,endsWith,test,has,count,indexOf,exists,existsSync,is_file,isfile}`,
    () => unknown(),
  ),
  on("dict", ({ args: [given], named: fields }) => ({
    ...unknown(),
    ...given,
    fields: new Map([...(given?.fields ?? []), ...fields]),
  })),
  on("enumerate", ({ args: [given = unknown()] }) =>
    list(elementsOf(given).map((element) => list([unknown(), element]))),
  ),
  // Quoted for a shell, a value of which nothing is known is one word, as a variable in quotes is.
  on("shlex.quote escapeshellarg", ({ args: [word = unknown()] }) =>
    mapTexts(word, (text) => `"${text.replaceAll(UNKNOWN, "$1")}"`),
  ),
  on("Promise", promise),
  on("*{Thread,Process}", startThread),
  on("*.then", ({ receiver, args: [callback = unknown()], apply }) => apply(callback, [receiver])),
  on("*.{call,apply}", callIndirectly),
  on("map filter *.{map,filter,forEach,flatMap,find,some,every}", each),
  on("*.reduce", (call) => (call.receiver.name ? undefined : reduce(call))),
  on("*.join", join),
  on("*.concat", ({ receiver, args }) =>
    receiver.items ? list([receiver, ...args].flatMap(elementsOf)) : concatenate([receiver, ...args]),
  ),
  on("*.split", split),
  on("*.{reverse,toReversed} reversed strrev", reverse),
  on("*.{slice,substring}", slice),
  on("*.{replace,replaceAll}", replace),
  on("*.{lower,toLowerCase}", ({ receiver }) => mapTexts(receiver, (text) => text.toLowerCase())),
  on("*.{upper,toUpperCase}", ({ receiver }) => mapTexts(receiver, (text) => text.toUpperCase())),
  on("*.format", ({ receiver, args, named: fields }) => format(receiver, BRACE_PLACEHOLDER, args, fields)),
  on("sprintf", ({ args: [template = unknown(), ...rest] }) => format(template, PERCENT_PLACEHOLDER, rest)),
  on(
    "*.{append,push,extend,add,insert,unshift,update,set,setdefault,attach,set_content,set_payload,add_attachment}",
    add,
  ),
  on("*.{keys,values,items,entries}", entries),
];
