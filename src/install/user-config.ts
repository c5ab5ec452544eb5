import { remotesOf, repositoryName } from "../effects/commands/repository.ts";
import { shellSetting } from "../guard/shell-setting.ts";
import { DOCUMENTATION_HOSTS } from "../knowledge/endpoints.ts";
import { child, entriesOf } from "../surface/tree.ts";
import { addMember, append, quote, replaceFirst } from "./edit/containers.ts";
import { type Document, insertion, type Splice } from "./edit/document.ts";

/** Only hosts whose logs a stranger cannot read: a URL that is fetched can carry data out. */
export const starterConfig = (
  mode: "enforce" | "observe",
): string => `# Toolfence's settings, for all your projects. \`toolfence config\` shows what is in force.

# "observe" refuses nothing and only records; \`toolfence suggest\` then proposes a scope.
mode = "${mode}"

# Calls inside the scope run without a question. It also holds the project that the agent works in.
[scope]
# Repositories, channels and accounts that may be acted on.
names = []
# Hosts that may be sent to.
hosts = []
# Hosts that may only be read.
fetch = [
${[...DOCUMENTATION_HOSTS, "localhost", "127.0.0.1"].map((host) => `  ${quote(host)},\n`).join("")}]
`;

/** The project's `origin`, as `scope.names` spells it. Never a pattern. */
export function originOf(project: string): string[] {
  const { folder, files } = shellSetting(project);
  const names = (remotesOf(folder, files).get("origin") ?? []).flatMap((address) => repositoryName(address) ?? []);
  return [...new Set(names)].filter((name) => /^[\w.~-]+(?:\/[\w.~-]+)+$/.test(name));
}

function adding(document: Document, key: string, values: readonly string[]): Splice[] {
  const { root, text, newline } = document;
  const [scope, words] = [child(root, "scope"), values.map(quote)];
  const list = child(scope, key);
  if (list?.kind === "list") {
    if (list.items.length === 0) return [replaceFirst(document, list, 0, words)];
    return append(document, list, (lead) => words.join(`,${lead}`));
  }
  const [written, last] = [`[${words.join(", ")}]`, entriesOf(scope).at(-1)];
  if (scope?.kind === "map" && last) return addMember(document, scope, last, key, written);
  if (scope && document.isBracketed(scope)) return [insertion(scope.span.start + 1, ` ${key} = ${written} `)];
  if (scope) return [insertion(document.lineEnd(scope.span.end), `${newline}${key} = ${written}`)];
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  return [insertion(text.length, `${gap}[scope]${newline}${key} = ${written}${newline}`)];
}

/** Adds values to one list of a valid config's scope. */
export const addToScope = (document: Document, key: string, values: readonly string[]): Document =>
  values.length === 0 ? document : document.with(adding(document, key, values));
