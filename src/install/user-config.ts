import path from "node:path";
import { administratorFile } from "../config/administrator.ts";
import { readSettings } from "../config/config.ts";
import { projectKeyOf, projectNames } from "../config/projects.ts";
import { originsAt } from "../guard/tools/shell-context.ts";
import { DOCUMENTATION_HOSTS } from "../knowledge/endpoints.ts";
import { child, entriesOf, scalarOf } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { attempt, type FileChange, noChange } from "./change.ts";
import { addMember, append, quote, remove, replaceFirst } from "./edit/containers.ts";
import { Document, insertion, type Splice } from "./edit/document.ts";
import { contentOf, isWritable, readFile } from "./files.ts";
import type { SetupTarget } from "./host-files.ts";
import type { Journal } from "./journal.ts";

const starterConfig = (
  mode: "enforce" | "observe",
): string => `# Toolfence's settings, for all your projects. \`toolfence config\` shows what is in force.

# "observe" refuses nothing and only records; \`toolfence suggest\` then proposes a scope.
mode = "${mode}"

# Calls inside the scope run without a question. It also holds the project that the agent works in.
[scope]
# Repositories, channels and accounts that may be acted on from every project.
# names = ["acme/shared"]
# Hosts that may be sent to.
# hosts = ["*.example.com"]
# Hosts that may only be read.
fetch = [
${[...DOCUMENTATION_HOSTS, "localhost", "127.0.0.1"].map((host) => `  ${quote(host)},\n`).join("")}]
`;

/** Each list of a user's takes the place of the administrator's, so any that `init` wrote would only cause questions. */
const MANAGED_CONFIG = `# Settings here can only tighten your administrator's. \`toolfence config\` shows what is in force.
`;

const dotted = (keys: readonly string[]): string => keys.map((key) => (/^\w+$/.test(key) ? key : quote(key))).join(".");

function adding(document: Document, table: readonly string[], key: string, values: readonly string[]): Splice[] {
  const { root, text, newline } = document;
  const scope = child(root, ...table);
  const words = values.map(quote);
  const list = child(scope, key);
  if (list?.kind === "list") {
    if (list.items.length === 0) return [replaceFirst(document, list, 0, words)];
    return append(document, list, (separator) => words.join(`,${separator}`));
  }
  const written = `[${words.join(", ")}]`;
  // No header or line can add to a table in braces, or to one inside it.
  for (let depth = table.length; depth > 0; depth--) {
    const holder = child(root, ...table.slice(0, depth));
    if (holder?.kind !== "map" || !document.isBracketed(holder)) continue;
    const member = `${dotted([...table.slice(depth), key])} = ${written}`;
    return [insertion(holder.span.start + 1, ` ${member}${holder.entries.length > 0 ? "," : " "}`)];
  }
  const last = entriesOf(scope).at(-1);
  if (scope?.kind === "map" && last) return addMember(document, scope, last, key, written);
  if (scope) return [insertion(document.lineEnd(scope.span.end), `${newline}${key} = ${written}`)];
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  return [insertion(text.length, `${gap}[${dotted(table)}]${newline}${key} = ${written}${newline}`)];
}

/** Adds values to one list of a valid config's scope: the shared one, or that of the project with this key. */
export const addToScope = (document: Document, key: string, values: readonly string[], project?: string): Document =>
  document.with(adding(document, project === undefined ? ["scope"] : ["projects", project, "scope"], key, values));

function withoutSharedName(document: Document, name: string): Document {
  const list = child(document.root, "scope", "names");
  const index = list?.kind === "list" ? list.items.findIndex((item) => scalarOf(item) === name) : -1;
  return list?.kind === "list" && index >= 0 ? document.with(remove(document, list, index)) : document;
}

/**
 * Creates the config, and puts the project's repository into its own table. Release 0.1.0 put repositories into the
 * shared scope and listed them in the journal; those move to their projects, and leave the journal.
 */
export async function planConfig(
  file: string,
  { setup, observe }: { setup: SetupTarget; observe: boolean },
  journal: Journal,
): Promise<FileChange> {
  const before = attempt(() => readFile(file));
  if (before instanceof Failure) throw new Failure(`${file}: ${before.message}`);
  const administrator = administratorFile();
  if (observe && administrator) throw new Failure(`--observe cannot loosen ${administrator}, which sets the mode`);
  const mode = observe ? "observe" : "enforce";
  const text = before.content?.replace(/^\uFEFF/, "") ?? (administrator ? MANAGED_CONFIG : starterConfig(mode));
  const settings = await readSettings(file, text);
  if (observe && settings.mode !== "observe")
    throw new Failure(`--observe is for a first run; ${file} exists, so set mode = "observe" there`);
  const how = administrator ? `under ${administrator}` : `in ${mode} mode, with common documentation hosts in scope`;
  const done = before.content === undefined ? [`create it, ${how}`] : [];

  const earlier = journal.names.splice(0);
  const shared = earlier.filter((name) => settings.scope?.names?.includes(name));
  const takenOut = before.content === undefined ? [] : earlier.filter((name) => !shared.includes(name));
  let document = shared.reduce(withoutSharedName, new Document(file, text));
  done.push(...shared.map((name) => `take the repository ${name} out of the scope that all projects share`));

  const others = Object.entries(originsAt(Object.keys(journal.files).map((one) => path.dirname(one))));
  const projects = {
    ...Object.fromEntries(others.filter(([, names]) => names.some((name) => earlier.includes(name)))),
    ...originsAt(setup.project ? [setup.project] : []),
  };
  for (const [folder, origin] of administrator ? [] : Object.entries(projects)) {
    // A list that is there is the user's, even an empty one.
    if (projectNames(settings, folder) || origin.length === 0) continue;
    const names = origin.filter((name) => !takenOut.includes(name));
    document = addToScope(document, "names", names, projectKeyOf(settings, folder));
    const which = names.length > 0 ? `the repository ${names.join(", ")}` : "no repository";
    done.push(`put ${which} in the scope of ${folder}`);
  }
  if (done.length === 0 || isWritable(before)) return { before, after: contentOf(document, before), done, left: [] };
  // None of this is needed to guard a project, so a config that another tool manages is no obstacle.
  journal.names = earlier;
  return noChange(before, `it is read-only, so init did not ${done.join(", or ")}`);
}
