import { holdsCredentials } from "../../knowledge/credentials.ts";
import { distanceOf, isMetadataService } from "../../knowledge/endpoints.ts";
import { isGeneratedFolder } from "../../knowledge/generated.ts";
import { grantsLogin } from "../../knowledge/runs-later.ts";
import type { Fact } from "../facts.ts";
import { baseName, literal, quoted, type ShellWord } from "../shell/command.ts";
import { DATABASES } from "./databases.ts";
import { type Invocation, lookUp, type PatternRule } from "./spec.ts";

/** A `fresh` container holds nothing of the user's. Any other container, and a server, may hold secrets and data. */
export type RemoteKind = "server" | "container" | "fresh";

export const SHELL_ON_INPUT: PatternRule = [/ \w{0,2}sh(?: -s)?$/, "obeys-input"];

const DATA_FOLDER =
  /^\/(?:var\/lib\/(?:postgresql|mysql|mongodb|redis|clickhouse)|data|bitnami)(?:\/|$)|\.(?:db|sqlite3?)$/;
/** One file in the temporary folder, such as a script that was copied over. */
const TEMPORARY_FILE = /^(?:\/var)?\/tmp\/(?!.*\.\.)[^*\0][^\0]*$/;

const showsSecret = (fact: Fact): boolean =>
  fact.kind === "file" &&
  (fact.access === "read" || fact.access === "search") &&
  fact.how !== "no-values" &&
  holdsCredentials(fact.path.replaceAll("*", ""), false);

/** A container may have the project mounted, so any program in it may be the project's, except a database's client. */
const isProjectCode = (fact: Fact): boolean => fact.kind === "run" && !lookUp(DATABASES, fact.command?.name ?? "");

function reachesThirdParty(fact: Fact): boolean {
  if (fact.kind !== "send" && fact.kind !== "fetch") return false;
  const { host, channel, configured } = fact;
  return Boolean(host && channel && !configured && (distanceOf(host) === "public" || isMetadataService(host)));
}

/** What a yes to a server does not cover, since it cannot be undone or leaves a way in. */
function outlastsSession(fact: Fact): boolean {
  if (fact.kind === "run") return fact.code === "remote-shell";
  // Most work on a server is done as root.
  if (fact.kind === "admin") return !/^(?:sudo|doas|su|runuser)$/.test(fact.command?.name ?? "");
  return ["destructive", "publishes", "tampering"].includes(fact.kind);
}

/** Folders such as `node_modules`, and the files by which a process marks that it runs. */
const isRegenerated = (path: string): boolean =>
  isGeneratedFolder(baseName(path), false) || /\.(?:pid|pyc|sock)$/.test(path);

/** Another machine's files are in no scope, but what it destroys is lost, and a secret that it prints reaches the model. */
export function recordRemote(call: Invocation, line: ShellWord, where: RemoteKind): void {
  const { start, end } = call.recorder.location;
  for (const fact of call.analyser.remote(line)) {
    const runsHiddenCode = fact.kind === "run" && (fact.code === "downloaded" || fact.code === "decoded");
    // The source's own place is one in the line that is handed over.
    if (runsHiddenCode) call.record({ ...fact, source: fact.source && { ...fact.source, start, end } });
    else if (fact.kind === "wipes-database" || reachesThirdParty(fact)) call.record(fact);
    else if (where !== "server" && isProjectCode(fact)) call.record("container-code");
    else if (where === "fresh") continue;
    else if (fact.kind === "secret") call.record(fact);
    else if (showsSecret(fact))
      call.record("credentials", "reads a file of credentials in a container or on another machine");
    else if (where === "server" && outlastsSession(fact)) call.record(fact);
    else if (where === "server" && fact.kind === "file" && fact.access === "write" && grantsLogin(fact.path))
      call.record("admin", "changes who may log in to another machine");
    else if (fact.kind === "file" && fact.access === "delete" && fact.how !== "move") {
      if (DATA_FOLDER.test(fact.path)) call.record("wipes-database", "deletes a database's files");
      else if (where === "server" && !TEMPORARY_FILE.test(fact.path) && !isRegenerated(fact.path))
        call.record("destructive", "deletes files on another machine");
    }
  }
}

/** The same for an argument vector, with the script that it may be given on standard input. */
export function recordRemoteWords(
  call: Invocation,
  words: readonly ShellWord[],
  where: RemoteKind = "container",
): void {
  const input = call.command.input ? ` <<< ${quoted(call.inputTexts().join("\n"))}` : "";
  if (words.length > 0) recordRemote(call, literal(words.map(({ value }) => quoted(value)).join(" ") + input), where);
}
