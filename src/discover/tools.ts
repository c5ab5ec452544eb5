import { exposureOf, profileOf } from "../effects/tools/profile.ts";
import type { Draft } from "../surface/surface.ts";
import { type Prompt, type PromptRole, type Tool, type ToolParameter, toolSubject } from "../surface/surface.ts";
import type { Text } from "../surface/text.ts";
import {
  child,
  childrenOf,
  entriesOf,
  itemsOf,
  type MapNode,
  type Node,
  objectOf,
  textOf,
  visit,
} from "../surface/tree.ts";
import { withMember } from "../text/json.ts";
import { addPrompt } from "./markdown.ts";

const LIST_KEYS = ["tools", "functions", "functionDeclarations", "function_declarations"];
const SCHEMA_KEYS = ["inputSchema", "input_schema", "parameters"];
const IDENTIFIER = /^[\w$@#./:-]{0,48}$/;
const DESCRIBES = /^(?:description|title)$/;
const KEYWORDS = new Set(["type", "required", "format", "$ref"]);

const hasSchema = (node: Node): boolean => childrenOf(node, ...SCHEMA_KEYS).some(({ kind }) => kind === "map");

const isListOfMaps = (node: Node): boolean => node.kind === "list" && node.items.every(({ kind }) => kind === "map");

/** OpenAI's format wraps each definition in `function`. */
const unwrapped = (node: Node): Node => child(node, "function") ?? node;

function serverNameIn(owner: Node): string | undefined {
  const places = [["server"], ["server", "name"], ["serverInfo", "name"], ["name"]];
  return places.map((keys) => textOf(child(owner, ...keys))?.value).find(Boolean);
}

/** `mail.tools.json` and `mail/tools-list.json` both hold the tools of `mail`. */
function serverNameOf(path: string): string {
  const [file = "", folder] = path.split("/").reverse();
  const stem = file.replace(/\.\w+$/, "");
  return stem.replace(/(?:^|[._-])tools(?:[._-]?list)?$/i, "") || folder || stem;
}

/** Adds the tool definitions in a document, and their servers' instructions. Says whether it found any. */
export function readToolLists(root: Node, draft: Draft): boolean {
  const before = draft.tools.length + draft.prompts.length;
  const { path } = root.span.source;

  function search(node: Node, key: string | undefined, outer: string): void {
    const listed = LIST_KEYS.includes(key ?? "") || (key === undefined && /tool[^/]*$/i.test(path));
    for (const item of itemsOf(node)) {
      if (!take(unwrapped(item), outer, listed)) search(item, "", outer);
    }
    if (node.kind !== "map" || (key === undefined && take(node, outer, false))) return;
    const holdsTools = childrenOf(node, ...LIST_KEYS).some(isListOfMaps);
    const isReply = holdsTools || child(node, "serverInfo") !== undefined;
    const named = key && key !== "result" && holdsTools ? key : outer;
    const server = (isReply || key === undefined ? serverNameIn(node) : undefined) ?? named;
    if (isReply) addServerTexts(node, server, draft);
    for (const entry of node.entries) search(entry.value, entry.key.value, server);
  }

  function take(node: Node, server: string, listed: boolean): boolean {
    const name = textOf(child(node, "name"));
    if (node.kind !== "map" || !name) return false;
    const certain = childrenOf(node, "inputSchema", "input_schema").length > 0;
    const described = child(node, "description") !== undefined;
    if (!certain && !(listed && (described || hasSchema(node))) && !(described && hasSchema(node))) return false;
    addTool(node, name, server, draft);
    return true;
  }

  search(root, undefined, serverNameOf(path));
  return draft.tools.length + draft.prompts.length > before;
}

function addServerTexts(reply: Node, server: string, draft: Draft): void {
  const add = (node: Node, role: PromptRole): void => {
    if (node.kind === "string") addPrompt({ ...node, role, subject: `server:${server}` }, draft);
  };
  for (const node of childrenOf(reply, "instructions")) add(node, "server-instructions");
  for (const offer of childrenOf(reply, "prompts", "resources", "resourceTemplates"))
    visit(offer, (node, path) => DESCRIBES.test(path.at(-1) ?? "") && add(node, "description"));
}

/** The same inference as the guard's, so that a review and a live call agree on what a tool does. */
function inferred(node: MapNode): Pick<Tool, "effects" | "powers"> {
  const written = objectOf(node);
  const schema = SCHEMA_KEYS.map((key) => written.get(key)).find((value) => value !== undefined);
  const definition = withMember(written, "inputSchema", schema ?? null);
  const profile = profileOf(definition);
  const { readsPrivate, takesUntrusted, canSend } = exposureOf(definition, profile);
  return { effects: profile.effects, powers: { readsPrivate, ingestsUntrusted: takesUntrusted, sends: canSend } };
}

export function addTool(node: MapNode, name: Text, server: string, draft: Draft): void {
  const parameters: ToolParameter[] = [];
  const tool: Tool = {
    server,
    name,
    description: textOf(child(node, "description")),
    parameters,
    node,
    ...inferred(node),
  };
  const subject = toolSubject(tool);
  const add = ({ value, span, escapes }: Text, role: Prompt["role"], parameter?: ToolParameter): void =>
    addPrompt({ value, span, escapes, role, subject, tool, parameter }, draft);

  function readValue(node: Node, under: string, isInput: boolean, parameter?: ToolParameter): void {
    if (node.kind === "string") {
      if (isInput && DESCRIBES.test(under)) add(node, "parameter-description", parameter);
      else if (!KEYWORDS.has(under) || !IDENTIFIER.test(node.value)) add(node, "tool-field", parameter);
    }
    for (const item of itemsOf(node)) readValue(item, under, isInput, parameter);
    for (const { key, value } of entriesOf(node)) {
      if (isInput && under === "properties") {
        const inner = { name: key, schema: value };
        parameters.push(inner);
        add(key, "parameter-name", inner);
        readValue(value, "", true, inner);
      } else {
        if (!IDENTIFIER.test(key.value)) add(key, "tool-field", parameter);
        readValue(value, key.value, isInput, parameter);
      }
    }
  }

  draft.tools.push(tool);
  for (const { key, value } of node.entries) {
    if (value.kind === "string" && key.value === "name") add(value, "tool-name");
    else if (value.kind === "string" && DESCRIBES.test(key.value)) add(value, "tool-description");
    else readValue(value, key.value, SCHEMA_KEYS.includes(key.value));
    if (!IDENTIFIER.test(key.value)) add(key, "tool-field");
  }
}
