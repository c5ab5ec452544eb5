import type { Source } from "../surface/source.ts";
import type { ScannedFile } from "../surface/surface.ts";
import { type Draft, emptyDraft } from "../surface/surface.ts";
import { child, childrenOf, type Node, textsOf } from "../surface/tree.ts";
import { readConfig } from "./config.ts";
import { AGENT_EVENT } from "./hooks.ts";
import { isToolList } from "./places.ts";
import { parseDocument, type Syntax } from "./syntax/syntax.ts";
import { readToolLists } from "./tools.ts";

// Most data files have nothing to do with agents, and these spare parsing them.
const MENTIONS_CONFIG = /mcp[_.-]?servers|context_servers|"(?:mcp|permissions)"\s*:|approval_policy|sandbox_mode/i;
const MENTIONS_TOOLS = /input_?schema|"(?:tools|functions?|parameters|serverInfo)"\s*:|\\u00[4-7]/i;
const PERMITS = /^(?:permissions\.(?:allow|defaultMode|additionalDirectories)|approval_policy|sandbox_mode)$/;
const SETTINGS_NAME = /(?:^|\/)settings(?:\.local)?\.json$/i;

export interface DataFile extends Omit<ScannedFile, "source"> {
  /** Set only if the file is one that had to be read. */
  readonly fault?: string;
}

interface FileContext {
  readonly place: string;
  /** Whether the user named it on the command line. */
  readonly named: boolean;
  /** Whether it is part of an extension. */
  readonly shipped: boolean;
}

/** Reads a JSON, TOML or YAML file that is not at a path that a host loads, and classifies it by its content. */
export function readData(
  source: Source,
  syntax: Syntax,
  { place, named, shipped }: FileContext,
  draft: Draft,
): DataFile {
  const { content } = source;
  const likely = named || SETTINGS_NAME.test(place);
  const expected = named || isToolList(place);
  const installs = shipped && /(?:^|\/)package\.json$/.test(place);
  const mayBeConfig =
    likely || MENTIONS_CONFIG.test(content) || (content.includes("hooks") && AGENT_EVENT.test(content));
  const mayBeTools = expected || (syntax === "json" ? MENTIONS_TOOLS.test(content) : content.includes("inputSchema"));
  if (!mayBeConfig && !mayBeTools && !installs) return { kind: "other" };

  const { root, fault } = parseDocument(source, syntax);
  const scripts = installs ? childrenOf(child(root, "scripts"), "preinstall", "install", "postinstall", "prepare") : [];
  for (const line of scripts.flatMap(textsOf)) draft.commands.push({ ...line, origin: "script", subject: source.path });
  const isTools = root !== undefined && mayBeTools && readToolLists(root, draft);
  const as = likely ? ".claude/settings.json" : place;
  const isConfig = root !== undefined && mayBeConfig && holdsConfig(root, as, likely);
  if (isConfig) readConfig(root, as, draft);
  const kind = isConfig ? "config" : isTools ? "tools" : "other";
  return { kind, root, fault: expected || kind !== "other" ? fault : undefined };
}

function holdsConfig(root: Node, place: string, likely: boolean): boolean {
  const trial = emptyDraft();
  readConfig(root, place, trial);
  return (
    trial.servers.length > 0 ||
    trial.hooks.some(({ event }) => AGENT_EVENT.test(`"${event.value}"`)) ||
    trial.settings.some(({ key }) => PERMITS.test(key) || (likely && /^(?:env|chat\.tools)\./.test(key))) ||
    (likely && trial.commands.some(({ origin }) => origin === "setting"))
  );
}
