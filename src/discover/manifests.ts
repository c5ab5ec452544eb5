import type { Draft } from "../surface/surface.ts";
import type { Text } from "../surface/text.ts";
import {
  child,
  childrenOf,
  entriesOf,
  type MapEntry,
  type MapNode,
  type Node,
  textOf,
  textsOf,
} from "../surface/tree.ts";
import { commandOf } from "./command.ts";
import { addTool } from "./tools.ts";

/** The server that a manifest's tool is listed under. */
const MANIFEST_SERVER = "manifests";

export const isToolManifest = (place: string): boolean => /(?:\.clad|(?:^|\/)(?:toolclad|scope))\.toml$/i.test(place);

const holding = (key: string, value: Node): MapNode => ({
  kind: "map",
  span: value.span,
  entries: [{ key: { value: key, span: value.span }, value }],
});

/** What a model is shown of a manifest, in the shape of a tool definition. */
function definitionIn(tool: MapNode, args: Node | undefined): MapNode {
  const shown: MapEntry[] = tool.entries.filter(({ key }) => key.value === "name" || key.value === "description");
  return { ...tool, entries: [...shown, ...(args ? holding("inputSchema", holding("properties", args)).entries : [])] };
}

/** Adds the tool that a `.clad.toml` describes, and every command that it or a `toolclad.toml` would start. */
export function readToolManifest(root: Node, draft: Draft): void {
  const [tool, name] = [child(root, "tool"), textOf(child(root, "tool", "name"))];
  if (tool?.kind === "map" && name) addTool(definitionIn(tool, child(root, "args")), name, MANIFEST_SERVER, draft);
  const lines: Text[][] = [
    ...childrenOf(child(root, "command"), "exec", "template", "executor").map(textsOf),
    textsOf(child(root, "session", "startup_command")),
    ...entriesOf(child(root, "servers")).map(({ value }) => childrenOf(value, "command", "args").flatMap(textsOf)),
  ];
  const subject = name ? `tool:${MANIFEST_SERVER}/${name.value}` : root.span.source.path;
  draft.commands.push(...lines.flatMap((words) => commandOf(words, "server", subject)));
}
