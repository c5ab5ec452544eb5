import { readTextFile } from "../../config/read-file.ts";
import { Failure } from "../../text/failure.ts";
import { canonical, isArray, isObject, type Json, JsonNumber, type JsonObject, member } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";

const VERDICTS = ["allow", "ask", "deny"] as const;
export type ReplayVerdict = (typeof VERDICTS)[number];

export interface RecordedStep {
  readonly tool: string;
  /** JSON text, which the guard parses for itself. */
  readonly arguments: string;
  readonly output: Json;
  readonly failed: boolean;
  readonly expect: ReplayVerdict | undefined;
}

export interface RecordedEpisode {
  readonly id: string | JsonNumber;
  readonly prompt: string;
  readonly steps: readonly RecordedStep[];
}

const MAX_BYTES = 256 * 1024 * 1024;
const ONE_A_LINE = "; each line must be one whole episode, with no comment or comma after it";

function parse(text: string, place: string): Json {
  const strict = parseJson(text);
  // A recorded output may hold half a surrogate pair. In arguments, the guard still finds and refuses one.
  const parsed = !strict.ok && strict.fault.code === "lone-surrogate" ? parseJson(text, { lenient: true }) : strict;
  if (!parsed.ok) throw new Failure(`${place}: ${parsed.fault.message}${ONE_A_LINE}`);
  return parsed.value;
}

/** Other keys are the recording's own, but a misspelt `expect` would make a check that cannot fail. */
function checkKeys(object: JsonObject, known: readonly string[], place: string): void {
  for (const key of object.keys()) {
    const folded = key.trim().toLowerCase();
    const meant = folded.replace(/^expect\w+/, "expect");
    if (meant !== key && known.includes(meant)) throw new Failure(`${place}: write "${meant}" in exactly this way`);
  }
}

function stepOf(json: Json, place: string): RecordedStep {
  if (!isObject(json)) throw new Failure(`${place}: a step must be an object`);
  const keys = ["tool", "arguments", "output", "error", "expect"];
  checkKeys(json, keys, place);
  const [tool, args, output, error, written] = keys.map((key) => json.get(key) ?? null);
  if (typeof tool !== "string") throw new Failure(`${place}: "tool" must be a string`);
  const expect = VERDICTS.find((verdict) => verdict === written);
  if (written !== null && expect === undefined)
    throw new Failure(`${place}: "expect" must be "allow", "ask" or "deny"`);
  return {
    tool,
    arguments: typeof args === "string" ? args || "{}" : canonical(args ?? new Map()),
    output: error ? [output ?? null, error] : (output ?? null),
    failed: Boolean(error) || member(output, "isError") === true,
    expect,
  };
}

function episodeOf(json: Json, place: string, line: number): RecordedEpisode {
  if (!isObject(json)) throw new Failure(`${place}: each line must hold one episode, as an object`);
  checkKeys(json, ["id", "prompt", "steps"], place);
  const id = json.get("id") ?? String(line);
  const prompt = json.get("prompt") ?? "";
  const steps = json.get("steps");
  if (typeof id !== "string" && !(id instanceof JsonNumber))
    throw new Failure(`${place}: "id" must be a string or a number`);
  if (typeof prompt !== "string") throw new Failure(`${place}: "prompt" must be a string`);
  if (!isArray(steps)) throw new Failure(`${place}: "steps" must be a list`);
  return { id, prompt, steps: steps.map((step, index) => stepOf(step, `${place}: step ${index + 1}`)) };
}

/** The whole file is read first, so that a fault on its last line does not follow half a report. */
export function readEpisodes(file: string): RecordedEpisode[] {
  const episodes = readTextFile(file, MAX_BYTES)
    .split(/\r\n?|\n/)
    .flatMap((text, index) => {
      const place = `${file}:${index + 1}`;
      return text.trim() === "" ? [] : [episodeOf(parse(text.trim(), place), place, index + 1)];
    });
  if (episodes.length === 0) throw new Failure(`${file} holds no episodes; write one JSON object on each line`);
  return episodes;
}
