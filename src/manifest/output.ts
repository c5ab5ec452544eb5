import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { compileOutputCheck } from "../contract/contract.ts";
import { runToEnd } from "../process/run.ts";
import { describeExit } from "../process/start.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { type Json, type JsonLike, JsonNumber, toJson } from "../text/json.ts";
import { JSON_LIMITS, parseJson } from "../text/parse-json.ts";
import { type BackendCall, type LaunchSettings, launchOf } from "./backends/backend.ts";
import { type ManifestDocument, ManifestFault } from "./format.ts";

type OutputParser = (text: string) => Json | Promise<Json>;

export function parseOutputJson(text: string): Json {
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
  parseOutputJson(`[${lines.join()}]`);
  return lines.map(parseOutputJson);
}

/** Text such as `007` stays text, since a number would lose its zeros. */
function typedCell(cell: string): Json {
  if (cell === "true" || cell === "false") return cell === "true";
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(cell) ? new JsonNumber(cell) : cell;
}

async function csv(text: string): Promise<Json> {
  const { parse } = await import("csv-parse/sync");
  const heading = (text.trimStart().split("\n", 1)[0] ?? "").replace(/"[^"]*"/g, "");
  const delimiter = ["\t", "|", ";"].find((mark) => heading.split(mark).length > heading.split(",").length) ?? ",";
  // Some programs, such as nvidia-smi, pad every cell. In other output, a space is part of the value.
  const trim = heading.includes(`${delimiter} `);
  const options = { delimiter, trim, skip_empty_lines: true, record_delimiter: ["\r\n", "\n"] };
  const [names = []] = parse(text, { ...options, to: 1 });
  // Each row repeats every heading.
  const values = 1 + names.length;
  const characters = 1 + names.join().length;
  const mostRows = Math.min(JSON_LIMITS.values / values, JSON_LIMITS.characters / characters);
  const rows = parse(text, { ...options, to: Math.floor(mostRows) + 2 }).slice(1);
  checkSize(rows.length * values, rows.length * characters);
  if (new Set(names).size < names.length) throw new Failure("two columns have the same name");
  return rows.map((row) => new Map(names.map((name, column) => [name, typedCell(row[column] ?? "")])));
}

async function xml(text: string): Promise<Json> {
  const { XMLParser } = await import("fast-xml-parser");
  if (text.includes("<!ENTITY")) throw new Failure("it defines entities, which are not expanded");
  let elementsAndAttributes = 0;
  for (const _ of text.matchAll(/<[^/]|=\s?["']/g)) checkSize(++elementsAndAttributes);
  const options = { ignoreAttributes: false, attributeNamePrefix: "@", parseTagValue: false, htmlEntities: true };
  const parser = new XMLParser({ ...options, ignoreDeclaration: true, ignorePiTags: true });
  return toJson(parser.parse(text, true) as JsonLike);
}

export const PARSERS: ReadonlyMap<string, OutputParser> = new Map<string, OutputParser>([
  ["text", (text): Json => toJson({ raw_output: text })],
  ["json", parseOutputJson],
  ["jsonl", jsonLines],
  ["csv", csv],
  ["xml", xml],
]);

/** Turns a tool's output into its results, or throws a `Failure` that says how it falls short. */
export type OutputReader = (text: string, structured: Json | undefined, call: BackendCall) => Promise<Json>;

/** A custom parser is a program. It gets the output as a file and on its input, and prints JSON. */
async function runParser(program: string, text: string, settings: LaunchSettings, call: BackendCall): Promise<Json> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-parser-"));
  try {
    const file = path.join(folder, "output");
    fs.writeFileSync(file, text);
    const launch = await launchOf([program, file], {}, settings, folder);
    const { exit, stdout } = await runToEnd(launch, call, Buffer.from(text));
    if (exit.code !== 0) throw new Failure(`the parser ${describeExit(exit)}`);
    return parseOutputJson(stdout.toString());
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export function outputReaderOf({ output }: ManifestDocument, settings: LaunchSettings): OutputReader {
  // To ToolClad, a format that has no parser, such as `html`, is text.
  const { format = "text", parser = `builtin:${PARSERS.has(format) ? format : "text"}`, schema = {} } = output ?? {};
  const name = parser.replace(/^builtin:/, "");
  const builtIn = PARSERS.get(name);
  if (!builtIn && name !== parser) {
    throw new ManifestFault(["output", "parser"], `expected one of: ${[...PARSERS.keys()].join(", ")}`);
  }
  // `type = "object"` alone is how ToolClad spells "no schema", also for formats that give a list.
  const declared = Object.keys(schema).join() === "type" && schema.type === "object" ? {} : schema;
  const fits = compileOutputCheck(toJson(declared as JsonLike));
  if (!fits.ok) throw new ManifestFault(["output", "schema"], fits.refusal.hint);

  return async (text, structured, call) => {
    let results: Json;
    try {
      if (name === "json" && structured !== undefined) results = structured;
      else results = await (builtIn ? builtIn(text) : runParser(parser.replace(/^custom:/, ""), text, settings, call));
    } catch (error) {
      throw new Failure(`its output cannot be read by ${parser}: ${messageOf(error).slice(0, 200)}`);
    }
    const fault = fits.value(results);
    if (fault) throw new Failure(`its output does not fit the output schema at "${fault.field ?? ""}" (${fault.code})`);
    return results;
  };
}
