import type { Source, Span } from "./source.ts";
import type { Text } from "./text.ts";
import type { MapNode, Node } from "./tree.ts";

/** Everything an agent would load from the scanned files. Rules see nothing else. */
export interface Surface {
  readonly files: readonly ScannedFile[];
  /** Every text that a model will read, wherever it stands. */
  readonly prompts: readonly Prompt[];
  /** Every shell command that would run, or that an agent is shown to run. */
  readonly commands: readonly ShellCommand[];
  /** Code in other languages than the shell's. */
  readonly code: readonly Code[];
  readonly servers: readonly Server[];
  readonly tools: readonly Tool[];
  readonly skills: readonly Skill[];
  readonly plugins: readonly Plugin[];
  readonly hooks: readonly Hook[];
  readonly settings: readonly Setting[];
  /** Each file that a skill, a plugin or a hook can run and that no skill lists as its own, with its whole path. */
  readonly runnable: readonly ShippedFile[];
  readonly unread: readonly Unread[];
}

/** `other` is Perl, Ruby, PHP and the like. */
export type Language = "shell" | "powershell" | "javascript" | "python" | "other";

export interface ScannedFile {
  readonly source: Source;
  /**
   * `config` is loaded by a host, `tools` is a saved tool list, `manifest` is a `.clad.toml` or a file that it reads,
   * `instructions` is written for an agent, `script` is code that an extension ships, `reference` is any other file
   * that it ships, and `other` is the rest.
   */
  readonly kind: "config" | "tools" | "manifest" | "instructions" | "script" | "reference" | "other";
  /** The parsed document, or a Markdown file's front matter. */
  readonly root?: Node;
}

export type PromptRole =
  | "tool-name"
  /** A tool's description or title. */
  | "tool-description"
  | "parameter-name"
  | "parameter-description"
  /** Any other string of a tool: defaults, examples, enumerations, annotations, unknown keys. */
  | "tool-field"
  | "server-instructions"
  /** What announces a skill, subagent, command, plugin or server, and is loaded before it is used. */
  | "description"
  /** The body of a skill, subagent, command or rule file, or a prompt in a config. */
  | "instructions"
  /** A document shipped with a skill or plugin, which the agent reads when it is pointed there. */
  | "reference"
  /** Any other Markdown, such as a README. */
  | "document";

/** A text that a model will read. `locate` maps a part of it back to the source. */
export interface Prompt extends Text {
  readonly role: PromptRole;
  /** What it belongs to, such as `tool:mail/send` or `skill:deploy`. */
  readonly subject: string;
  readonly tool?: Tool;
  /** The parameter that it names or describes. */
  readonly parameter?: ToolParameter;
}

/** What would run a command or a piece of code. */
export type CodeOrigin =
  | "server"
  | "hook"
  | "setting"
  /** The host runs it while it loads a skill or a command. */
  | "expansion"
  /** A file that an extension ships. */
  | "script"
  /** An agent's instructions show it. */
  | "snippet"
  /** It lies in the scanned folder, and no extension is known to use it. */
  | "unused";

export interface Code extends Text {
  readonly language: Exclude<Language, "shell">;
  readonly origin: CodeOrigin;
  readonly subject: string;
}

export interface ShellCommand extends Text {
  readonly origin: CodeOrigin;
  readonly subject: string;
  /** For a command given as separate words. `value` is then those words, quoted for a shell. */
  readonly words?: readonly Text[];
}

export interface Pair {
  readonly key: Text;
  readonly value: Text;
}

/** An MCP server's entry in a host's config. */
export interface Server {
  readonly name: Text;
  /** The keys that lead from the top of the file to `node`. */
  readonly path: readonly (string | number)[];
  readonly node: MapNode;
  /** The program and its arguments; empty for a remote server. */
  readonly argv: readonly Text[];
  readonly url?: Text;
  readonly env: readonly Pair[];
  readonly headers: readonly Pair[];
  /** Tools that run without a question. */
  readonly autoApproved: readonly Text[];
  readonly disabled: boolean;
}

export interface ToolParameter {
  readonly name: Text;
  readonly schema: Node;
}

export interface Tool {
  readonly server: string;
  readonly name: Text;
  readonly description?: Text;
  /** Every property of the input schema, at any depth. */
  readonly parameters: readonly ToolParameter[];
  /** The whole definition. */
  readonly node: MapNode;
  /** As the guard infers them: `read`, `write`, `delete`, `send`, `pay`, `execute` or `admin`. */
  readonly effects: readonly string[];
  readonly powers: Capabilities;
}

/** The three powers that together let injected text steal data. */
export interface Capabilities {
  readonly readsPrivate: boolean;
  readonly ingestsUntrusted: boolean;
  readonly sends: boolean;
}

/** A file of instructions: a skill proper, a subagent, a slash command or a rule file. */
export interface Skill {
  readonly kind: "skill" | "agent" | "command" | "rules";
  /** From the front matter, else from the path. */
  readonly name: string;
  readonly source: Source;
  readonly frontMatter?: Node;
  readonly body: Text;
  /** `undefined` when it declares none. */
  readonly allowedTools?: readonly Text[];
  /** The other files in a skill's folder, binary ones too. */
  readonly files: readonly ShippedFile[];
}

export interface ShippedFile {
  /** Relative to the skill's folder. */
  readonly path: string;
  /** Text as it was read, or the bytes of a binary file. */
  readonly content: string | Uint8Array;
}

/** A plugin's manifest, or a marketplace's entry for one. */
interface Plugin {
  readonly kind: "manifest" | "listing";
  readonly name: Text;
  readonly node: MapNode;
}

export interface Hook {
  readonly event: Text;
  readonly matcher?: Text;
  /** What it runs, the address it posts to, or the prompt it gives a model. */
  readonly action: Text;
  readonly kind: "command" | "http" | "prompt";
}

/** One value in a host's settings. Each item of a list is a setting under the list's key. */
export interface Setting {
  /** The keys that lead to it, joined by dots, so that flat and nested spellings read alike. */
  readonly key: string;
  /** The last of those keys, as written. */
  readonly name: Text;
  readonly value: string | number | boolean | null;
  readonly span: Span;
  /** Set when the value is a string. */
  readonly text?: Text;
}

/** A file that should have been read and could not be. */
export interface Unread {
  readonly file: string;
  readonly reason: string;
  /** Set for compiled code. Nobody can review it, but a lock can still pin its bytes. */
  readonly isCompiled?: boolean;
}

export const toolSubject = (tool: Tool): string => `tool:${tool.server}/${tool.name.value}`;
export const serverSubject = (server: Server): string => `server:${server.name.value}`;
export const skillSubject = (skill: Pick<Skill, "kind" | "name">): string => `${skill.kind}:${skill.name}`;

/** A surface that is still being filled. */
export type Draft = { readonly [Key in keyof Surface]: Surface[Key][number][] };

export const emptyDraft = (): Draft => ({
  files: [],
  prompts: [],
  commands: [],
  code: [],
  servers: [],
  tools: [],
  skills: [],
  plugins: [],
  hooks: [],
  settings: [],
  runnable: [],
  unread: [],
});
