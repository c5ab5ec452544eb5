import type { Refusal } from "../kernel/refusal.ts";
import { Failure } from "../text/failure.ts";
import { type JsonObject, pointerTo } from "../text/json.ts";
import { isDefault, type ManifestArguments, textOf } from "./arguments.ts";
import type { ManifestDocument } from "./format.ts";
import { type ManifestParameter, variableName } from "./parameters.ts";

/** What a placeholder stands for. */
export interface PlaceholderValue {
  /** Absent for an optional argument that was left out. */
  readonly text: string | undefined;
  readonly parameter?: ManifestParameter;
  /** The caller chose it, not the manifest's author. */
  readonly supplied?: boolean;
}

/** Gives nothing for a name that means nothing, which then stays as text, as in curl's `%{http_code}`. */
export type Lookup = (name: string) => PlaceholderValue | undefined;

/** A value that fits its type but not its place. */
export class MisplacedValue extends Error {
  readonly refusal: Refusal;
  constructor({ parameter }: PlaceholderValue, code: string, hint: string) {
    super(hint);
    this.refusal = { fence: "argument", code, field: pointerTo("", parameter?.name ?? ""), hint };
  }
}

const PLACEHOLDER = /\{(_secret:[\w-]+|[A-Za-z_][\w-]*)\}/g;
const SECRET = "_secret:";
const LONGEST_PIECE = 500;

export const placeholdersIn = (template: string): string[] =>
  Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name ?? "");

/** Whether it has placeholders, and all are for arguments that were left out. `--since={since}` then goes altogether. */
export function isOmitted(template: string, lookup: Lookup): boolean {
  const values = placeholdersIn(template).flatMap((name) => lookup(name) ?? []);
  return values.length > 0 && values.every(({ text }) => text === undefined);
}

/**
 * Fills a template in one pass, so that a value is never read as a template and cannot name a secret.
 * `place` writes a value for where it stands, given all that comes before it.
 */
export function fill(
  template: string,
  lookup: Lookup,
  place: (value: PlaceholderValue, before: string) => string = ({ text }) => text ?? "",
): string {
  let filled = "";
  // With one group, `split` gives text and names by turns.
  for (const [index, part] of template.split(PLACEHOLDER).entries()) {
    const value = index % 2 === 1 ? lookup(part) : undefined;
    if (value) filled += place(value, filled);
    else filled += index % 2 === 1 ? `{${part}}` : part;
  }
  return filled;
}

/** Supplied values first, then the argument's default, then `command.defaults`, then generated values. */
export function valuesOf(
  manifest: ManifestArguments & { readonly document: ManifestDocument },
  args: JsonObject,
  generated: Readonly<Record<string, string>>,
): Lookup {
  const fixed = new Map(Object.entries({ ...generated, ...manifest.document.command.defaults }));
  return (name) => {
    const parameter = manifest.parameters.get(name);
    const given = args.get(name);
    if (!parameter) return fixed.has(name) ? { text: String(fixed.get(name)) } : undefined;
    return given === undefined || isDefault(parameter, given)
      ? { parameter, text: parameter.default }
      : { parameter, text: textOf(given), supplied: true };
  };
}

const ENTITIES: Readonly<Record<string, string>> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

/** How a character may come back from a server or a program: in a URL, a form, JSON or XML. The longest is first. */
function spellingsOf(character: string): string[] {
  if (/[a-z\d]/i.test(character)) return [character];
  const code = character.codePointAt(0) ?? 0;
  const spellings = [
    character,
    Buffer.from(character).toString("hex").replace(/../g, "%$&"),
    Buffer.from(character, "utf16le").swap16().toString("hex").replace(/..../g, "\\u$&"),
    character === "/" ? "\\/" : JSON.stringify(character).slice(1, -1),
    character === " " ? "+" : `&${ENTITIES[character] ?? `#${code}`};`,
    `&#${code};`,
    `&#x${code.toString(16)};`,
  ];
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The pattern for a whole key file would be too large to compile, and the error would quote it. */
function piecesOf(secret: string): string[] {
  const length = Math.ceil(secret.length / Math.ceil(secret.length / LONGEST_PIECE));
  return secret.match(new RegExp(`.{1,${length}}`, "gsu")) ?? [];
}

/** The secrets of one run, remembered so that they can be taken out of whatever comes back. */
export class Secrets {
  readonly #used = new Set<string>();

  /** Adds `{_secret:name}` to a lookup. */
  over(lookup: Lookup): Lookup {
    return (name): PlaceholderValue | undefined => {
      if (!name.startsWith(SECRET)) return lookup(name);
      const variable = `TOOLCLAD_SECRET_${variableName(name.slice(SECRET.length))}`;
      const text = process.env[variable];
      if (!text?.trim()) throw new Failure(`the manifest needs a secret: set ${variable}`);
      // One that was read from a file ends in a line break, which an echo of it may lack.
      for (const piece of piecesOf(text.trim())) this.#used.add(piece);
      return { text };
    };
  }

  /**
   * Text that was `cut` at a limit may end inside a secret, at a place that the caller chose by padding it.
   * Its end is dropped unseen, since dropping only what matches would let the caller guess letter by letter.
   */
  redact(text: string, cut = false): string {
    let clean = text;
    let longest = 0;
    for (const secret of [...this.#used].sort((a, b) => b.length - a.length)) {
      const characters = Array.from(secret, spellingsOf);
      const pattern = characters.map((spellings) => `(?:${spellings.map(literally).join("|")})`).join("");
      clean = clean.replace(new RegExp(pattern, "gi"), "[redacted secret]");
      longest = Math.max(longest, characters.map(([first]) => first).join("").length);
    }
    return cut && longest > 0 ? clean.slice(0, -longest) : clean;
  }
}
