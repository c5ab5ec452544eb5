import path from "node:path";
import { readSettings } from "../config/config.ts";
import { projectKeyOf } from "../config/projects.ts";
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
names = []
# Hosts that may be sent to.
hosts = []
# Hosts that may only be read.
fetch = [
${[...DOCUMENTATION_HOSTS, "localhost", "127.0.0.1"].map((host) => `  ${quote(host)},\n`).join("")}]
`;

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
  const last = entriesOf(scope).at(-1);
  if (scope?.kind === "map" && last) return addMember(document, scope, last, key, written);
  if (scope && document.isBracketed(scope)) return [insertion(scope.span.start + 1, ` ${key} = ${written} `)];
  if (scope) return [insertion(document.lineEnd(scope.span.end), `${newline}${key} = ${written}`)];
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  const header = table.map((name) => (/^\w+$/.test(name) ? name : quote(name))).join(".");
  return [insertion(text.length, `${gap}[${header}]${newline}${key} = ${written}${newline}`)];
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
  const mode = observe ? "observe" : "enforce";
  const text = before.content?.replace(/^\uFEFF/, "") ?? starterConfig(mode);
  const settings = await readSettings(file, text);
  if (observe && settings.mode !== "observe")
    throw new Failure(`--observe is for a first run; ${file} exists, so set mode = "observe" there`);
  const done =
    before.content === undefined ? [`create it, in ${mode} mode, with common documentation hosts in scope`] : [];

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
  for (const [folder, origin] of Object.entries(projects)) {
    const key = projectKeyOf(settings, folder) ?? folder;
    // A list that is there is the user's, even an empty one.
    if (settings.projects?.[key]?.scope?.names || origin.length === 0) continue;
    const names = origin.filter((name) => !takenOut.includes(name));
    document = addToScope(document, "names", names, key);
    const which = names.length > 0 ? `the repository ${names.join(", ")}` : "no repository";
    done.push(`put ${which} in the scope of ${folder}`);
  }
  if (done.length === 0 || isWritable(before)) return { before, after: contentOf(document, before), done, left: [] };
  // None of this is needed to guard a project, so a config that another tool manages is no obstacle.
  journal.names = earlier;
  return noChange(before, `it is read-only, so init did not ${done.join(", or ")}`);
}
