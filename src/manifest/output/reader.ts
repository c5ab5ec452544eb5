import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { compileOutputCheck } from "../../contract/contract.ts";
import { runToEnd } from "../../process/run.ts";
import { describeExit } from "../../process/start.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { type Json, type JsonLike, toJson } from "../../text/json.ts";
import type { BackendCall } from "../backends/backend.ts";
import { type LaunchSettings, launchOf } from "../backends/launch.ts";
import { type ManifestDocument, ManifestFault } from "../format.ts";
import { json, PARSERS } from "./parsers.ts";

/** Turns a tool's output into its results, or throws a `Failure` that says how it falls short. */
export type OutputReader = (text: string, structured: Json | undefined, call: BackendCall) => Promise<Json>;

/** A custom parser is a program. It gets the output as a file and on its input, and prints JSON. */
async function runParser(program: string, text: string, setting: LaunchSettings, call: BackendCall): Promise<Json> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-parser-"));
  try {
    const file = path.join(folder, "output");
    fs.writeFileSync(file, text);
    const { exit, stdout } = await runToEnd(
      await launchOf([program, file], {}, setting, folder),
      call,
      Buffer.from(text),
    );
    if (exit.code !== 0) throw new Failure(`the parser ${describeExit(exit)}`);
    return json(stdout.toString());
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export function outputReaderOf({ output }: ManifestDocument, setting: LaunchSettings): OutputReader {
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
      else results = await (builtIn ? builtIn(text) : runParser(parser.replace(/^custom:/, ""), text, setting, call));
    } catch (error) {
      throw new Failure(`its output cannot be read by ${parser}: ${messageOf(error).slice(0, 200)}`);
    }
    const fault = fits.value(results);
    if (fault) throw new Failure(`its output does not fit the output schema at "${fault.field ?? ""}" (${fault.code})`);
    return results;
  };
}
