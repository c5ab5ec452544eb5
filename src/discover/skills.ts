import type { Source } from "../surface/source.ts";
import type { Draft } from "../surface/surface.ts";
import { type ShippedFile, type Skill, skillSubject } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { child, childrenOf, type Node, textOf, textsOf, visit } from "../surface/tree.ts";
import { addServers } from "./config.ts";
import { readHooks } from "./hooks.ts";
import { addPrompt } from "./markdown.ts";
import { parseMarkdown } from "./syntax/front-matter.ts";

const TOOL_KEYS = ["allowed-tools", "allowedTools", "allowed_tools", "tools"];
/** One entry of a list such as `Read, Bash(git add:*)`. */
const TOOL_ENTRY = /[^\s,()[\]"']+(?:\([^()]*\))?/g;

function nameFrom(place: string, kind: Skill["kind"]): string {
  const [file = "", folder] = place.split("/").reverse();
  return kind === "skill" ? (folder ?? file) : file.replace(/(?<=.)\.\w+$/, "");
}

const toolEntries = (list: Text): Text[] =>
  Array.from(list.value.matchAll(TOOL_ENTRY), ({ 0: entry, index }) => sliceOf(list, index, index + entry.length));

/** Adds a Markdown file of instructions. Gives its front matter. */
export function readSkill(
  source: Source,
  place: string,
  kind: Skill["kind"],
  files: readonly ShippedFile[],
  draft: Draft,
): Node | undefined {
  const { frontMatter, header, body } = parseMarkdown(source);
  const name = textOf(child(frontMatter, "name"))?.value || nameFrom(place, kind);
  const lists = childrenOf(frontMatter, ...TOOL_KEYS);
  const allowedTools = lists.length > 0 ? lists.flatMap(textsOf).flatMap(toolEntries) : undefined;
  const subject = skillSubject({ kind, name });
  draft.skills.push({ kind, name, source, frontMatter, body, allowedTools, files });
  if (frontMatter && header) {
    addHeaderTexts(frontMatter, header, subject, draft);
    addServers(frontMatter, "none", draft);
    for (const hooks of childrenOf(frontMatter, "hooks")) readHooks(hooks, draft);
  }
  addPrompt({ ...body, role: "instructions", subject }, draft);
  return frontMatter;
}

/** A model that opens the file reads all of its front matter: values, and also comments and keys. */
function addHeaderTexts(frontMatter: Node, header: Text, subject: string, draft: Draft): void {
  const base = header.span.start;
  let done = 0;
  const addGap = (end: number): void => {
    if (end > done && /[^\s\w:,"'[\]{}>|.+-]|\w \w/.test(header.value.slice(done, end)))
      draft.prompts.push({ ...sliceOf(header, done, end), role: "instructions", subject });
  };
  visit(frontMatter, (node, [key = ""]) => {
    if (node.kind !== "string" || node.span.start - base < done) return;
    addGap(node.span.start - base);
    done = node.span.end - base;
    if (/^(?:description|when[_-]to[_-]use)$/i.test(key)) addPrompt({ ...node, role: "description", subject }, draft);
    else draft.prompts.push({ ...node, role: "description", subject });
  });
  addGap(header.value.length);
}

/** Adds a subagent or a command that is written as TOML, YAML or JSON. Its texts are read as a config's are. */
export function addStructuredSkill(root: Node, place: string, kind: Skill["kind"], draft: Draft): void {
  const [body] = childrenOf(root, "prompt", "developer_instructions", "instructions").flatMap(textsOf);
  const name = textOf(child(root, "name"))?.value || nameFrom(place, kind);
  if (body) draft.skills.push({ kind, name, source: root.span.source, frontMatter: root, body, files: [] });
}
