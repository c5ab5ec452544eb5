import type { Role } from "../kernel/boundary.ts";
import { accept, type Refusal, type Result, refuse } from "../kernel/refusal.ts";
import { publishRegistry, type RegistrySnapshot } from "../kernel/registry.ts";
import { mixedScripts, skeleton } from "../text/confusables.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import type { Workspace } from "./paths/workspace.ts";
import { type RegisteredTool, registerTool, type ToolContext, type ToolSource } from "./tool.ts";

const MAX_NAME_LENGTH = 256;
// Digits are told from letters in ASCII names: `get_l1` and `get_ll` are honest neighbours.
const lookOf = (name: string, allAscii: boolean): string => (allAscii ? name.toLowerCase() : skeleton(name));
const isAscii = (name: string): boolean => /^[ -~]*$/.test(name);

/** Names that a model, a person or a server could take for another. Where one twin is plain ASCII, only the other goes. */
export function nameFaults(names: readonly string[]): Map<string, Refusal> {
  const faults = new Map<string, Refusal>();
  const fault = (name: string, code: string, hint: string): unknown =>
    faults.set(name, { fence: "registry", code, hint });
  const counts = new Map<string, number>();
  const allAscii = names.every(isAscii);
  const looks = (name: string): string[] => [
    `=${lookOf(name, true)}`,
    ...(allAscii ? [] : [`~${lookOf(name, false)}`]),
  ];
  for (const name of names) for (const look of looks(name)) counts.set(look, (counts.get(look) ?? 0) + 1);
  for (const name of names) {
    const twinned = looks(name)
      .slice(0, isAscii(name) ? 1 : 2)
      .some((look) => (counts.get(look) ?? 0) > 1);
    if (twinned)
      fault(name, "TOOL_COLLISION", "another tool of this server has the same name, or one that looks the same");
    else if (name.length > MAX_NAME_LENGTH || name !== inert(name).trim() || mixedScripts(name).length > 0) {
      fault(name, "TOOL_CONFUSABLE", "its name is too long, mixes scripts or holds characters that cannot be seen");
    }
  }
  return faults;
}

/** One server's tools at one moment, and why any of them is withheld. It never changes. */
export class Toolset {
  readonly server: string;
  readonly workspace: Workspace;
  readonly kernel: RegistrySnapshot;
  readonly tools: ReadonlyMap<string, RegisteredTool>;
  readonly withheld: ReadonlyMap<string, Refusal>;

  constructor(
    role: Role<"registry">,
    home: ToolContext,
    sources: readonly ToolSource[],
    held: ReadonlyMap<string, Refusal> = new Map(),
  ) {
    const withheld = new Map([...held, ...nameFaults(sources.map(({ name }) => name))]);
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
  }

  find(name: string): Result<RegisteredTool> {
    const [tool, refusal] = [this.tools.get(name), this.withheld.get(name)];
    if (tool) return accept(tool);
    return refusal
      ? { ok: false, refusal }
      : refuse("registry", "TOOL_UNKNOWN", "there is no such tool; call a listed one by its exact name");
  }
}
