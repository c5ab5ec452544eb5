import type { Draft, Hook } from "../surface/surface.ts";
import type { Text } from "../surface/text.ts";
import { child, childrenOf, entriesOf, itemsOf, type Node, textOf, textsOf } from "../surface/tree.ts";
import { commandOf, wordsOf } from "./command.ts";

const COMMAND_KEYS = ["command", "exec", "bash", "powershell", "windows", "linux", "osx"];
const EVENT_PLACES = [["event"], ["trigger"], ["when", "type"]];

/** Events that mark a `hooks` key as an agent's, in a file that no host is known to load. */
export const AGENT_EVENT =
  /(?:pre|post)ToolUse|(?:before|after)(?:Tool|Agent|Shell|MCP|FileEdit|ReadFile|Submit)|Session(?:Start|End)|UserPromptSubmit|SubagentStop|PreCompact|"Stop"|agentSpawn/i;

/** Adds the hooks below a node. Hosts nest event, matcher and action differently, so each is taken where it is met. */
export function readHooks(node: Node, draft: Draft, outerEvent?: Text, outerMatcher?: Text): void {
  for (const item of itemsOf(node)) readHooks(item, draft, outerEvent, outerMatcher);
  const event = outerEvent ?? EVENT_PLACES.map((keys) => textOf(child(node, ...keys))).find(Boolean);
  const matcher = textOf(child(node, "matcher")) ?? outerMatcher;
  if (event) addActions(node, draft, event, matcher);
  for (const { key, value } of entriesOf(node)) {
    if (value.kind === "string" || key.value === "env" || key.value === "headers") continue;
    readHooks(value, draft, event ?? (key.value === "hooks" ? undefined : key), matcher);
  }
}

function addActions(node: Node, draft: Draft, event: Text, matcher: Text | undefined): void {
  const subject = `hook:${event.value}`;
  const add = (kind: Hook["kind"], action: Text): void => void draft.hooks.push({ kind, event, matcher, action });
  const args = wordsOf(child(node, "args"));
  const lines = childrenOf(node, ...COMMAND_KEYS);
  for (const [index, line] of lines.entries()) {
    // Of a repeated key, a parser takes the first or the last.
    const words = wordsOf(line).concat(index === 0 || index === lines.length - 1 ? args : []);
    for (const command of commandOf(words, "hook", subject)) {
      draft.commands.push(command);
      add("command", command);
    }
  }
  for (const url of childrenOf(node, "url").flatMap(textsOf)) add("http", url);
  for (const prompt of childrenOf(node, "prompt").flatMap(textsOf)) add("prompt", prompt);
}
