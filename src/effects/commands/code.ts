// Joins the analysis of Python, JavaScript and the like to that of the shell. Each can start the other.
import { posix } from "node:path";
import { inHome } from "../../knowledge/paths.ts";
import { type CodeFacts, codeFacts } from "../code/code-facts.ts";
import type { CodeContext, CodeLanguage } from "../code/trace.ts";
import type { Fact } from "../facts.ts";
import type { Analyser } from "../programs/spec.ts";
import { literal, UNKNOWN } from "../shell/command.ts";
import { absolute } from "./context.ts";

export type ModuleReader = CodeContext["readModule"];

/** The facts of a program that runs in `folder`, located in its own text. None is recorded. */
export function factsOfCode(
  source: string,
  language: CodeLanguage,
  folder: string,
  analyser: Analyser,
  neighbours: Pick<CodeContext, "readModule" | "inherited">,
): CodeFacts {
  const { facts, context, location } = analyser.recorder;
  return codeFacts(source, language, {
    factsOfLine(line): Fact[] {
      const first = facts.length;
      analyser.shell({ ...literal(line), computed: true }, folder);
      return facts.splice(first);
    },
    place: (path): string => (path === UNKNOWN ? path : absolute(folder, inHome(path, context.home))),
    ...neighbours,
    printsResult: location.command?.args.some(({ value }) => /^(?:-pe?|--print)$/.test(value)),
  });
}

/** Records what a program does as facts of the command that runs it. */
export function recordCode(source: string, language: CodeLanguage, folder: string, analyser: Analyser): void {
  const { recorder } = analyser;
  const { files, session } = recorder.context;
  const scriptFolders = (recorder.location.command?.args ?? []).slice(0, 3).map(({ value }) => posix.dirname(value));
  // Only what this session has changed is in doubt.
  const readChanged: ModuleReader = (path) => {
    const paths = [...scriptFolders, "."].map((base) => files.realPath(absolute(folder, posix.join(base, path))));
    const changed = paths.find((each) => files.kind(each) === "file" && session?.changed(each));
    return changed && files.read(changed);
  };
  const { facts, fault } = factsOfCode(source, language, folder, analyser, { readModule: readChanged });
  if (fault) recorder.add("unreadable-code");
  for (const fact of facts) {
    if (fact.kind !== "file" || fact.path === UNKNOWN || fact.anyDepth) recorder.add(fact);
    else recorder.file(fact.access, { ...literal(fact.path), glob: fact.path.includes("*") }, folder, fact.how);
  }
}
