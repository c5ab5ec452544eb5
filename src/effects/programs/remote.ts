import { holdsCredentials } from "../../knowledge/credentials.ts";
import type { Invocation, Matching } from "../commands/program-spec.ts";
import type { Fact } from "../facts.ts";
import { literal, quoted, type ShellWord } from "../shell/command.ts";

/** A `fresh` container holds nothing of the user's. Any other container, and a server, may hold secrets and data. */
export type Remote = "server" | "container" | "fresh";

export const SHELL_ON_INPUT: Matching = [/ \w{0,2}sh(?: -s)?$/, "obeys-input"];

const showsSecret = (fact: Fact): boolean =>
  fact.kind === "file" &&
  (fact.access === "read" || fact.access === "search") &&
  holdsCredentials(fact.path.replaceAll("*", ""), false);

/** Another machine's files are in no scope, but what it destroys is lost, and a secret that it prints reaches the model. */
export function recordRemote({ analyser, recorder }: Invocation, line: ShellWord, where: Remote): void {
  for (const fact of analyser.remote(line)) {
    const runsHiddenCode = fact.kind === "run" && (fact.code === "downloaded" || fact.code === "decoded");
    if (runsHiddenCode) recorder.mark("unreadable-code");
    else if (fact.kind === "wipes-database") recorder.add(fact);
    else if (where === "fresh") continue;
    else if (fact.kind === "secret") recorder.add(fact);
    else if (showsSecret(fact)) recorder.mark("credentials");
    else if (where === "server" && fact.kind === "destructive") recorder.add(fact);
    else if (where === "server" && fact.kind === "file" && fact.access === "delete") {
      recorder.mark("destructive", "deletes files on another machine");
    }
  }
}

/** The same for an argument vector, with the script that it may be given on standard input. */
export function recordRemoteWords(call: Invocation, words: readonly ShellWord[], where: Remote = "container"): void {
  const input = call.command.input ? ` <<< ${quoted(call.command.input.value)}` : "";
  if (words.length > 0) recordRemote(call, literal(words.map(({ value }) => quoted(value)).join(" ") + input), where);
}
