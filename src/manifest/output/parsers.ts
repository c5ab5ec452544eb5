import { Failure } from "../../text/failure.ts";
import { type Json, type JsonLike, JsonNumber, toJson } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";

type Parser = (text: string) => Json | Promise<Json>;

export function json(text: string): Json {
  const parsed = parseJson(text, { lenient: true });
  if (!parsed.ok) throw new Failure(parsed.fault.message);
  return parsed.value;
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
  const [names = [], ...rows] = parse(text, { delimiter, skip_empty_lines: true, record_delimiter: ["\r\n", "\n"] });
  if (new Set(names).size < names.length) throw new Failure("two columns have the same name");
  return rows.map((row) => new Map(names.map((name, column) => [name, inferred(row[column] ?? "")])));
}

async function xml(text: string): Promise<Json> {
  const { XMLParser } = await import("fast-xml-parser");
  if (text.includes("<!ENTITY")) throw new Failure("it defines entities, which are not expanded");
  const options = { ignoreAttributes: false, attributeNamePrefix: "@", parseTagValue: false, htmlEntities: true };
  return toJson(
    new XMLParser({ ...options, ignoreDeclaration: true, ignorePiTags: true }).parse(text, true) as JsonLike,
  );
}

export const PARSERS: ReadonlyMap<string, Parser> = new Map<string, Parser>([
  ["text", (text): Json => toJson({ raw_output: text })],
  ["json", json],
  ["jsonl", (text): Json => text.split("\n").flatMap((line) => (line.trim() === "" ? [] : [json(line)]))],
  ["csv", csv],
  ["xml", xml],
]);
