import type { Role } from "../../kernel/boundary.ts";
import { accept, type Refusal, type Result, refuse } from "../../kernel/refusal.ts";
import { nameFaults, publishRegistry, type RegistrySnapshot } from "../../kernel/registry.ts";
import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { Failure } from "../../text/failure.ts";
import { setOf } from "../../text/words.ts";
import type { Workspace } from "../paths/workspace.ts";
import type { KnownTools } from "./config-warnings.ts";
import { type RegisteredTool, registerTool, type ToolContext, type ToolSource } from "./tool.ts";

const LONGEST_NAME = 256;
const TOO_LONG: Refusal = { fence: "registry", code: "TOOL_CONFUSABLE", hint: "its name is too long to be read whole" };

/** None unless the server is a host. Other hosts may send Claude Code's names too. */
export function builtInTools(server: string): KnownTools {
  const host = HOOKED_HOSTS.find(({ id }) => id === server);
  const names = (host ? [host, claudeCode] : []).flatMap(({ hook: { tools } }) => [
    ...setOf(Object.values(tools.kinds).join(" ")),
    ...Object.keys(tools.kindByInput ?? {}),
  ]);
  return { schemas: new Map(names.map((name) => [`${server}/${name}`, undefined])), isComplete: false };
}

/** One server's tools at one moment, and why any of them is withheld. It never changes. */
export class Toolset {
  readonly server: string;
  readonly workspace: Workspace;
  readonly kernel: RegistrySnapshot;
  readonly tools: ReadonlyMap<string, RegisteredTool>;
  readonly withheld: ReadonlyMap<string, Refusal>;
  /** The tools that the config's rules are checked against: these, unless the door knows of more. */
  readonly known: () => KnownTools;

  constructor(
    role: Role<"registry">,
    home: ToolContext,
    sources: readonly ToolSource[],
    held: ReadonlyMap<string, Refusal> = new Map(),
  ) {
    const names = sources.map(({ name }) => name);
    const withheld = new Map([...held, ...nameFaults(names)]);
    for (const name of names.filter(({ length }) => length > LONGEST_NAME)) withheld.set(name, TOO_LONG);
    const tools = new Map<string, RegisteredTool>();
    for (const source of sources) {
      const tool = withheld.has(source.name) ? undefined : registerTool(source, home);
      if (tool?.ok) tools.set(source.name, tool.value);
      else if (tool) withheld.set(source.name, tool.refusal);
    }
    const published = publishRegistry(
      role,
      Array.from(tools.values(), ({ kernel }) => kernel),
    );
    if (!published.ok) throw new Failure(published.refusal.hint);
    this.server = home.server;
    this.workspace = home.workspace;
    this.kernel = published.value;
    this.tools = tools;
    this.withheld = withheld;
    const named = [
      ...Array.from(withheld.keys(), (name) => [name, undefined] as const),
      ...sources.map(({ name, definition }) => [name, definition.get("inputSchema")] as const),
    ];
    const schemas = new Map(named.map(([name, schema]) => [`${home.server}/${name}`, schema]));
    // A hook sees one call and no schema, so it can check only the names of its host's own tools.
    const listed = sources.some(({ open }) => open)
      ? builtInTools(home.server)
      : { schemas, isComplete: sources.some(({ fromServer }) => fromServer) };
    this.known = home.known ?? ((): KnownTools => listed);
  }

  find(name: string): Result<RegisteredTool> {
    const [tool, refusal] = [this.tools.get(name), this.withheld.get(name)];
    if (tool) return accept(tool);
    return refusal
      ? { ok: false, refusal }
      : refuse("registry", "TOOL_UNKNOWN", "there is no such tool; call a listed one by its exact name");
  }
}
