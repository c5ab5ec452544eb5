import path from "node:path";
import { commandFacts, type ShellDialect } from "../../src/effects/commands/analyse.ts";
import type { ShellContext } from "../../src/effects/commands/context.ts";
import { operationsFrom } from "../../src/effects/commands/operations.ts";
import { shellContext } from "../../src/guard/tools/shell-context.ts";
import { holdsCredentials } from "../../src/knowledge/credentials.ts";
import { machine } from "../hook/support.ts";

/** One command a line, which is judged and never run. ⏎ stands for a line end, and ＄ for a dollar. */
export const lines = ({ raw }: TemplateStringsArray) =>
  raw[0]
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("＄", "$"));

export const commandOperations = (line: string, context: ShellContext) =>
  operationsFrom(commandFacts(line, "bash", context), context, "");

/** The analysis of commands in a throwaway project, in a session that has changed some of its files. */
export function analysed(
  files: Record<string, string> = {},
  { changed = [] as string[], masksResults = true, sandboxed = false } = {},
) {
  const { cwd } = machine(files);
  const session = {
    changed: (file: string) => changed.includes(path.relative(cwd, file)),
    envFiles: () =>
      Object.keys(files)
        .filter((name) => name.endsWith(".env"))
        .map((name) => path.join(cwd, name)),
    masksResults,
  };
  const context = () => ({ ...shellContext(cwd), session, sandboxed });
  const facts = (line: string, dialect: ShellDialect = "bash") => commandFacts(line, dialect, context());
  /** What would make the default policy ask, whoever wrote the prompt: hazards, sends, and paths that stand out. */
  const concerns = (line: string, dialect?: ShellDialect) =>
    operationsFrom(facts(line, dialect), context(), "").flatMap(
      ({ hazards, effects, destinations }): readonly string[] => {
        if (effects[0] === "execute" && !hazards) return ["container"];
        if (hazards || effects[0] === "admin" || effects[0] === "send") return hazards ?? effects;
        return destinations.flatMap(({ value }) =>
          holdsCredentials(value, true) ? "credentials" : path.resolve(value).startsWith(cwd) ? [] : "outside",
        );
      },
    );
  return { cwd, facts, concerns };
}
