import { Failure } from "../../text/failure.ts";
import { type Json, type JsonLike, JsonNumber, toJson } from "../../text/json.ts";
import { JSON_LIMITS, parseJson } from "../../text/parse-json.ts";

type OutputParser = (text: string) => Json | Promise<Json>;

export function json(text: string): Json {
  const parsed = parseJson(text, { lenient: true });
  if (!parsed.ok) throw new Failure(parsed.fault.message);
  return parsed.value;
}

/** Results become JSON, so its limits hold for every format, and are applied before the memory is spent. */
function checkSize(values: number, characters = 0): void {
  if (values > JSON_LIMITS.values) throw new Failure(`it holds more than ${JSON_LIMITS.values} values`);
  if (characters > JSON_LIMITS.characters)
    throw new Failure(`as JSON it is longer than ${JSON_LIMITS.characters} characters`);
}

function jsonLines(text: string): Json {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  checkSize(lines.length);
  // Once as a whole, for the limits, and then by line, so that no value can span two.
  json(`[${lines.join()}]`);
  return lines.map(json);
}

/** Text such as `007` stays text, since a number would lose its zeros. */
function inferred(cell: string): Json {
  if (cell === "true" || cell === "false") return cell === "true";
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(cell) ? new JsonNumber(cell) : cell;
}

async function csv(text: string): Promise<Json> {
  const { parse } = await import("csv-parse/sync");
  const heading = (text.trimStart().split("\n", 1)[0] ?? "").replace(/"[^"]*"/g, "");
  const delimiter = ["\t", "|"].find((mark) => heading.split(mark).length > heading.split(",").length) ?? ",";
  const options = { delimiter, skip_empty_lines: true, record_delimiter: ["\r\n", "\n"] };
  const [names = []] = parse(text, { ...options, to: 1 });
  // Each row repeats every heading.
  const [values, characters] = [1 + names.length, 1 + names.join().length];
  const mostRows = Math.min(JSON_LIMITS.values / values, JSON_LIMITS.characters / characters);
  const rows = parse(text, { ...options, to: Math.floor(mostRows) + 2 }).slice(1);
  checkSize(rows.length * values, rows.length * characters);
  if (new Set(names).size < names.length) throw new Failure("two columns have the same name");
  return rows.map((row) => new Map(names.map((name, column) => [name, inferred(row[column] ?? "")])));
}

async function xml(text: string): Promise<Json> {
  const { XMLParser } = await import("fast-xml-parser");
  if (text.includes("<!ENTITY")) throw new Failure("it defines entities, which are not expanded");
  let elementsAndAttributes = 0;
  for (const _ of text.matchAll(/<[^/]|=\s?["']/g)) checkSize(++elementsAndAttributes);
  const options = { ignoreAttributes: false, attributeNamePrefix: "@", parseTagValue: false, htmlEntities: true };
  return toJson(
    new XMLParser({ ...options, ignoreDeclaration: true, ignorePiTags: true }).parse(text, true) as JsonLike,
  );
}

export const PARSERS: ReadonlyMap<string, OutputParser> = new Map<string, OutputParser>([
  ["text", (text): Json => toJson({ raw_output: text })],
  ["json", json],
  ["jsonl", jsonLines],
  ["csv", csv],
  ["xml", xml],
]);
