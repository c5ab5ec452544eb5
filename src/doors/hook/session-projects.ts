import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { stateFault, stateFolder } from "../../config/locations.ts";
import { type Project, projectAt } from "../../guard/paths/project.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { originsAt } from "../../guard/tools/shell-context.ts";
import { digest } from "../../text/digest.ts";
import { Recent } from "../../text/recent.ts";
import { withParents } from "../../text/within.ts";
import { DAY_MS, removeOlderThan } from "../../undo/stamps.ts";
import { addedFolders } from "./added-folders.ts";
import type { HookEvent } from "./event.ts";
import type { HookInvocation } from "./protocol.ts";

/** A session that is resumed after this long gets its project afresh. */
const KEPT_MS = 30 * DAY_MS;

const storeFolder = (): string => path.join(stateFolder(), "session-projects");

/** Only the user can open a session in another folder, so where the host names that, it starts a project of its own. */
const fileOf = ({ session, roots }: Pick<HookEvent, "session" | "roots">): string =>
  path.join(storeFolder(), `${digest(JSON.stringify([session, roots[0]]))}.json`);

const stored = (file: string): Project | undefined =>
  fs.existsSync(file) ? (JSON.parse(fs.readFileSync(file, "utf8")) as Project) : undefined;

/** The project of a session that started in this folder or above it. */
export const projectOfSession = (session: string, folder: string): Project | undefined =>
  [...withParents(folder).map((root) => [root]), []].flatMap((roots) => stored(fileOf({ session, roots })) ?? [])[0];

function store(file: string, project: Project): Project {
  const draft = path.join(storeFolder(), randomUUID());
  try {
    fs.mkdirSync(storeFolder(), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, JSON.stringify(project), { mode: 0o600, flush: true });
    fs.renameSync(draft, file);
  } catch (error) {
    throw stateFault(error);
  }
  return project;
}

const withFolders = (project: Project, folders: readonly string[]): Project => ({
  ...project,
  added: [...new Set([...project.added, ...folders])],
  origins: { ...originsAt(folders), ...project.origins },
});

async function atStart(event: HookEvent, invocation: HookInvocation): Promise<Project> {
  const bare = { ...projectAt(event.start), variables: invocation.variables };
  const added = (await addedFolders(event.host, bare, invocation)).map((folder) => realPath(folder));
  return withFolders({ ...bare, origins: originsAt([bare.root]) }, added);
}

/**
 * The project of each session. It is fixed at the first event and kept in the state folder, since afterwards the agent
 * can move the working folder, change a remote, or wait for the daemon to leave.
 */
export class SessionProjects {
  readonly #known = new Recent<Project>(200);
  #isPruned = false;

  async of(event: HookEvent, invocation: HookInvocation): Promise<Project> {
    const file = fileOf(event);
    let project = this.#known.take(file) ?? stored(file) ?? (await this.#start(file, event, invocation));
    const opened = [...event.roots.slice(1), ...(event.kind === "folder" ? [event.folder] : [])].map((one) =>
      realPath(one),
    );
    const { added } = project;
    if (opened.some((folder) => !added.includes(folder))) project = store(file, withFolders(project, opened));
    this.#known.set(file, project);
    return project;
  }

  forget(event: HookEvent): void {
    this.#known.take(fileOf(event));
    fs.rmSync(fileOf(event), { force: true });
  }

  async #start(file: string, event: HookEvent, invocation: HookInvocation): Promise<Project> {
    const project = store(file, await atStart(event, invocation));
    if (!this.#isPruned) removeOlderThan(KEPT_MS, storeFolder());
    this.#isPruned = true;
    return project;
  }
}
