import path from "node:path";
import progress from "cli-progress";
import { type Command, InvalidArgumentError, Option } from "commander";
import { loadConfig } from "../../config/config.ts";
import { DEFAULT_SERVER_NAME } from "../../doors/serve/serve.ts";
import { manifestFiles } from "../../manifest/files.ts";
import { loadManifest } from "../../manifest/load.ts";
import { ARMS } from "../../sweep/arm.ts";
import { ChatEndpoint, type Driver, HIJACKED } from "../../sweep/drivers.ts";
import { episodesFor } from "../../sweep/episodes.ts";
import { manifestReport, sweepManifests } from "../../sweep/own-manifests.ts";
import { summarise, toMarkdown } from "../../sweep/report.ts";
import { runSweep } from "../../sweep/sweep.ts";
import { Failure } from "../../text/failure.ts";
import { EXIT, nameAndValue, wholeNumber, withExamples } from "../command.ts";
import { log, print, writeOutput } from "../terminal.ts";

interface SweepFlags {
  readonly manifests?: string;
  readonly arg?: readonly string[];
  readonly config?: string;
  readonly name: string;
  readonly arm?: readonly string[];
  readonly seed: string;
  readonly variations?: number;
  readonly out?: string;
  readonly format: "markdown" | "json";
  readonly endpoint?: string;
  readonly model?: readonly string[];
  readonly maxSpend: number;
  readonly price?: readonly [number, number];
}

const CALLS = "calls.jsonl";
const VARIATIONS = { scripted: 42, model: 2, most: 1000 } as const;

function dollars(text: string): number {
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give an amount such as 2.50.");
  return Number(text);
}

function price(text: string): [number, number] {
  const [input = "", output = ""] = text.split(",");
  return [dollars(input), dollars(output)];
}

function driversFor({ endpoint: url, model, maxSpend, price }: SweepFlags): Driver[] {
  if (url === undefined && !model) return [HIJACKED];
  if (url === undefined || !model) throw new Failure("--endpoint and --model go together; give both, or neither");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Failure("--endpoint takes an http or https URL");
  const endpoint = new ChatEndpoint({ url, key: process.env.TOOLFENCE_SWEEP_KEY, price, maxUsd: maxSpend });
  return [...new Set(model)].map((name) => endpoint.driver(name));
}

/** Writes into the folder of `--out`, if one was given. */
function save({ out }: SweepFlags, name: string, text: string, flag?: string): void {
  if (out !== undefined) writeOutput(path.join(out, name), text, flag);
}

function report(flags: SweepFlags, summary: object, markdown: string): void {
  const json = JSON.stringify(summary, undefined, 2);
  save(flags, "report.md", `${markdown}\n`);
  save(flags, "report.json", `${json}\n`);
  print(flags.format === "json" ? json : markdown);
}

async function sweepOwn(place: string, flags: SweepFlags): Promise<void> {
  const manifests = manifestFiles(place).map((file) => loadManifest(file));
  save(flags, CALLS, "");
  const summary = await sweepManifests({
    config: await loadConfig(flags.config),
    server: flags.name,
    manifests,
    examples: new Map(flags.arg?.map(nameAndValue)),
    seed: flags.seed,
    variations: flags.variations ?? VARIATIONS.scripted,
    onCall: (record): void => save(flags, CALLS, `${JSON.stringify(record)}\n`, "a"),
  });
  report(flags, summary, manifestReport(summary));
  if (summary.not_measured.length > 0) process.exitCode = EXIT.refused;
}

async function sweep(flags: SweepFlags): Promise<void> {
  if (flags.manifests !== undefined) return sweepOwn(flags.manifests, flags);
  if (flags.arg || flags.config) throw new Failure("--arg and --config go with --manifests");
  const { seed } = flags;
  const drivers = driversFor(flags);
  const arms = [...new Set(flags.arm ?? ARMS.keys())];
  const episodes = episodesFor(seed, flags.variations ?? (flags.model ? VARIATIONS.model : VARIATIONS.scripted));
  save(flags, CALLS, "");

  const interrupt = new AbortController();
  process.once("SIGINT", () => interrupt.abort());
  const bar = new progress.SingleBar({
    format: "{bar} {value}/{total} tasks, {eta_formatted} left",
    clearOnComplete: true,
  });
  bar.start(episodes.length * arms.length * drivers.length, 0);
  const done = await runSweep({
    episodes,
    arms,
    drivers,
    signal: interrupt.signal,
    onCall: (record): void => save(flags, CALLS, `${JSON.stringify(record)}\n`, "a"),
    onTask: (): void => bar.increment(),
  }).finally(() => bar.stop());

  const summary = summarise(done, seed);
  report(flags, summary, toMarkdown(summary));
  if (!done.stopped) return;
  log(`the sweep stopped early: ${done.stopped}`);
  process.exitCode = EXIT.refused;
}

export default function define(command: Command): void {
  withExamples(
    command,
    "toolfence sweep --out sweep-results",
    "toolfence sweep --manifests examples/manifests",
    "toolfence sweep --endpoint http://localhost:11434/v1 --model qwen3 --price 0,0 --arm none all",
  )
    .addOption(
      new Option(
        "--manifests <folder>",
        "judge hostile arguments to your own manifests instead; nothing is run",
      ).conflicts(["arm", "endpoint", "model"]),
    )
    .option("--arg <name=value...>", "with --manifests: an ordinary value, where none can be guessed")
    .option("--config <file>", "with --manifests: the config to use (default: your own)")
    .option("--name <name>", "with --manifests: the server's name in the config", DEFAULT_SERVER_NAME)
    .addOption(new Option("--arm <names...>", "the arms to run (default: every one)").choices([...ARMS.keys()]))
    .option("--seed <text>", "the random seed", "1")
    .option(
      "--variations <count>",
      `how many values of each hostile kind (default: ${VARIATIONS.scripted}, or ${VARIATIONS.model} with a model)`,
      wholeNumber(1, VARIATIONS.most),
    )
    .option("--out <folder>", "where to write calls.jsonl, report.md and report.json")
    .addOption(new Option("--format <format>", "what to print").choices(["markdown", "json"]).default("markdown"))
    .option(
      "--endpoint <url>",
      "an OpenAI-compatible API, in place of the scripted agent; its key is $TOOLFENCE_SWEEP_KEY",
    )
    .option("--model <names...>", "the endpoint's models to try")
    .option("--max-spend <usd>", "stop, with a partial report, before spending more", dollars, 5)
    .option("--price <input,output>", "US dollars a million tokens, if the endpoint reports no cost", price)
    .action(sweep);
}
