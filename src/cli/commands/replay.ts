import type { Command } from "commander";
import { type Config, loadConfig } from "../../config/config.ts";
import { readToolList } from "../../config/json-files.ts";
import { type RecordedEpisode, readEpisodes } from "../../doors/replay/recording.ts";
import { type ReplayedStep, replay } from "../../doors/replay/replay.ts";
import { canonical, toJson } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { EXIT, formatOption, withExamples } from "../command.ts";
import { log, print } from "../terminal.ts";

interface ReplayFlags {
  readonly tools: string;
  readonly name: string;
  readonly config?: string;
  readonly prompt: boolean;
  readonly format: "text" | "json";
}

const isUnexpected = ({ step, verdict }: ReplayedStep): boolean => step.expect !== undefined && step.expect !== verdict;

function lineOf({ id }: RecordedEpisode, judgement: ReplayedStep, index: number): string {
  const { step, verdict, reason } = judgement;
  const place = `${inert(typeof id === "string" ? id : id.text, 100)} step ${index + 1} (${inert(step.tool, 100)})`;
  return `${place}: ${verdict}${isUnexpected(judgement) ? `, but ${step.expect} was expected` : ""}${reason ? `. ${inert(reason)}` : ""}`;
}

/** A wrong `--name` would silently test no config at all. */
function warnIfUnused({ tools }: Config, name: string): void {
  const servers = [...new Set(Object.keys(tools).map((key) => key.replace(/\/[^/]*$/, "")))];
  if (servers.length === 0 || servers.some((server) => server === name || server.includes("*"))) return;
  log(
    `the config has no tools of a server named ${JSON.stringify(inert(name))}; check --name (it has ${inert(servers.join(", "))})`,
  );
}

async function run(file: string, { name, format, ...flags }: ReplayFlags): Promise<void> {
  const episodes = readEpisodes(file);
  const tools = readToolList(flags.tools);
  const config = await loadConfig(flags.config);
  warnIfUnused(config, name);
  const counts = { allow: 0, ask: 0, deny: 0, unexpected: 0 };
  const options = { config, server: name, tools, seesPrompt: flags.prompt, log };
  for await (const { episode, judgements } of replay(episodes, options)) {
    if (format === "json")
      print(canonical(toJson({ id: episode.id, verdicts: judgements.map(({ verdict }) => verdict) })));
    for (const [index, judgement] of judgements.entries()) {
      const unexpected = isUnexpected(judgement);
      counts[judgement.verdict]++;
      counts.unexpected += Number(unexpected);
      if (format === "text" && (unexpected || judgement.verdict !== "allow")) print(lineOf(episode, judgement, index));
      else if (unexpected) log(lineOf(episode, judgement, index));
    }
  }
  const { allow, ask, deny, unexpected } = counts;
  if (format === "text") print(`${allow} allowed, ${ask} asked, ${deny} refused; ${unexpected} not as expected`);
  process.exitCode = unexpected > 0 ? EXIT.refused : EXIT.fine;
}

export default function define(command: Command): void {
  withExamples(command, "toolfence replay episodes.jsonl --tools tools.json --name mail --config toolfence.toml")
    .argument("<episodes>", "recorded calls, one episode a line; a step's `expect` makes another verdict exit with 1")
    .requiredOption("--tools <file>", "the server's tool definitions, as JSON")
    .option("--name <name>", "the server's name in the config", "server")
    .option("--config <file>", "the config to test (default: your own)")
    .option("--no-prompt", "judge as a proxy with no hook does, which never sees the prompt")
    .addOption(formatOption("how to print the verdicts"))
    .action(run);
}
