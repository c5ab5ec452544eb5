import type { Draft } from "../surface/surface.ts";
import { type PromptRole, serverSubject } from "../surface/surface.ts";
import type { Text } from "../surface/text.ts";
import { child, childrenOf, itemsOf, type Node, textOf, visit } from "../surface/tree.ts";
import { commandOf, wordsOf } from "./command.ts";
import { readHooks } from "./hooks.ts";
import { addCode, addPrompt } from "./markdown.ts";
import { isConfig, isHookList, isHostPlace, isManifest, isServerList } from "./places.ts";
import { type ServerKeys, serversIn } from "./servers.ts";

/** Settings whose value the host runs. */
const RUNS =
  /(?:^|\.)(?:apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|(?:otel)?headersHelper|(?:(?:subagent)?statusLine|fileSuggestion)\.command|(?:tools\.|tool)(?:discovery|call)Command|mcp\.?serverCommand|(?:formatter|lsp|lspServers)\.[^.]+\.command|auth\.command)$|^(?:notify|statusLine)$/i;
const PROMPT_KEY =
  /^(?:\w*(?:prompt|instructions?)|systemMessage|roleDefinition|whenToUse|template|rules?|additionalContext|companyAnnouncements)$/i;
const SHELL = /(?:^|[\\/])(?:(?:ba|z|da)?sh|cmd|powershell|pwsh|python3?|node)(?:\.exe)?$/i;
/** Bounds the cost of joining keys; no setting's name comes near it. */
const LONGEST_KEY = 200;

export function addServers(root: Node, serverKeys: ServerKeys, draft: Draft): void {
  for (const server of serversIn(root, serverKeys)) {
    const subject = serverSubject(server);
    draft.servers.push(server);
    // A wrapper, such as Toolfence's own proxy, must not hide the server that it starts.
    const wrapped = server.argv.slice(server.argv.findIndex(({ value }) => value === "--") + 1);
    for (const words of wrapped.length < server.argv.length ? [server.argv, wrapped] : [server.argv])
      draft.commands.push(...commandOf(words, "server", subject));
    // A launcher that we do not know may hand an argument to a shell.
    if (wrapped.slice(0, 8).some(({ value }) => SHELL.test(value))) continue;
    for (const word of wrapped.slice(1).filter(({ value }) => value.includes(" ") && /[|;]|&&|\$\(/.test(value)))
      draft.commands.push({ ...word, origin: "server", subject });
  }
}

/** Adds what a host's config holds: servers, hooks, plugins, settings and prompts. */
export function readConfig(root: Node, place: string, draft: Draft): void {
  const firstServer = draft.servers.length;
  addServers(root, isServerList(place) ? "bare" : isConfig(place) || isHostPlace(place) ? "host" : "none", draft);
  const servers = new Map<Node, string>(draft.servers.slice(firstServer).map((one) => [one.node, serverSubject(one)]));
  const wholeFileIsHooks = (isHookList(place) || /\.hook$/i.test(place)) && !child(root, "hooks");
  if (wholeFileIsHooks) readHooks(root, draft);
  if (isManifest(place)) addPlugins(root, draft);

  const subjects: string[] = [];
  const keys: (Text | undefined)[] = [];
  const names: string[] = [];
  visit(root, (node, path, ownKey) => {
    const depth = path.length;
    const key = ownKey ?? keys[depth - 1];
    const outer = names[depth - 1] ?? "";
    const name = ownKey ? `${outer}${outer && "."}${ownKey.value.slice(0, LONGEST_KEY)}`.slice(-LONGEST_KEY) : outer;
    const subject = servers.get(node) ?? subjects[depth - 1] ?? node.span.source.path;
    [keys[depth], names[depth], subjects[depth]] = [key, name, subject];
    if (!key) return;
    if (ownKey?.value === "hooks" && !wholeFileIsHooks && path.indexOf("hooks") === depth - 1) readHooks(node, draft);
    if (ownKey && RUNS.test(name)) draft.commands.push(...commandOf(wordsOf(node), "setting", `setting:${name}`));
    if (node.kind !== "string" && node.kind !== "scalar") return;
    const text = textOf(node);
    // Goose runs the `code` of an inline extension.
    if (text && /^extensions\.(?:.+\.)?code$/.test(name)) addCode(text, "python", "server", subject, draft);
    draft.settings.push({ key: name, name: key, value: node.value, span: node.span, text });
    const role = text && roleOf(key.value, name);
    if (role && text) addPrompt({ ...text, role, subject }, draft);
  });
}

function roleOf(key: string, name: string): PromptRole | undefined {
  if (key.length > LONGEST_KEY || name.startsWith("inputs.")) return undefined;
  if (PROMPT_KEY.test(key)) return "instructions";
  return key === "description" ? "description" : undefined;
}

function addPlugins(root: Node, draft: Draft): void {
  const listings = childrenOf(root, "plugins").flatMap(itemsOf);
  const isMarketplace = child(root, "plugins") !== undefined;
  for (const node of isMarketplace ? listings : [root]) {
    const name = textOf(child(node, "name")) ?? { value: root.span.source.path, span: node.span };
    if (node.kind === "map") draft.plugins.push({ kind: isMarketplace ? "listing" : "manifest", name, node });
  }
}
