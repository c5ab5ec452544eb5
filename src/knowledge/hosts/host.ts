import type { MovedBy, PathTemplate } from "../paths.ts";
import type { HostHook } from "./hook.ts";

export interface LocalServers {
  readonly shared: PathTemplate;
  readonly file: PathTemplate;
  /** The keys that lead to a project's table in `file`, by the repository's main folder. */
  readonly table: (main: string) => readonly string[];
  /** The keys, in that table or in the host's settings, that list the user's answers about shared servers, or approve all. */
  readonly approval: { readonly approved: string; readonly declined: string; readonly all: string };
}

/** All that Toolfence knows of one agent host. Every path is both scanned and guarded unless it says otherwise. */
export interface AgentHost {
  readonly id: string;
  readonly name: string;
  /** The command that starts its agent from a shell. */
  readonly agentCommand?: string;
  /** Files that list MCP servers, each with the keys that lead to the list. */
  readonly servers: Readonly<Record<PathTemplate, readonly string[]>>;
  /** Where a user's own entries override, for one project, those of a file that their team shares. */
  readonly localServers?: LocalServers;
  /** Other files of settings and hooks. */
  readonly settings?: readonly PathTemplate[];
  readonly skills?: readonly PathTemplate[];
  readonly agents?: readonly PathTemplate[];
  readonly commands?: readonly PathTemplate[];
  readonly rules?: readonly PathTemplate[];
  /** Plugins, and code that the host runs. */
  readonly extensions?: readonly PathTemplate[];
  /** The host's own folders. They are guarded whole, since its next version may load more from them. */
  readonly folders?: readonly PathTemplate[];
  /** Files that the host runs and the model never reads, such as an editor's tasks. Guarded only. */
  readonly runs?: readonly PathTemplate[];
  /** Where the host keeps its sign-in. */
  readonly logins?: readonly PathTemplate[];
  /** Settings files that hold tokens among other things. */
  readonly secretSettings?: readonly PathTemplate[];
  /** Where the host saves text for its agent to read back, such as long output. */
  readonly outputs?: readonly PathTemplate[];
  /** The folder that the host keeps for each project, and whether it names that after the project's path or name. */
  readonly projectData?: { readonly folder: PathTemplate; readonly namedAfter: "path" | "name" };
  /** Where the host has its agent write plans, which no later session loads by itself. */
  readonly plans?: readonly PathTemplate[];
  readonly movedBy?: MovedBy;
  /** Set where its agent has no shell or file tools of its own, so that it needs no hook. */
  readonly onlyMcpTools?: true;
  /** Without this, only its MCP servers can be guarded. */
  readonly hook?: HostHook;
}

/** For `AgentHost.servers`: files that each hold their list under the same keys. */
export const listedUnder = (keys: readonly string[], ...files: readonly PathTemplate[]): AgentHost["servers"] =>
  Object.fromEntries(files.map((file) => [file, keys]));

export type HookedHost = AgentHost & { readonly hook: HostHook };
