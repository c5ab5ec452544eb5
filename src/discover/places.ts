import type { AgentHost } from "../knowledge/hosts/host.ts";
import { configsOf, contentOf, HOSTS } from "../knowledge/hosts/index.ts";
import { atAnyDepth } from "../knowledge/paths.ts";
import type { Language, Skill } from "../surface/surface.ts";

const inAnyHost = (pick: (host: AgentHost) => readonly string[] | undefined): ((path: string) => boolean) =>
  atAnyDepth(HOSTS.flatMap((host) => pick(host) ?? []));

const isHostConfig = atAnyDepth(HOSTS.flatMap(configsOf), { exact: true });
const INSTRUCTIONS: readonly (readonly [Skill["kind"], (path: string) => boolean])[] = [
  ["agent", inAnyHost((host) => host.agents)],
  ["command", inAnyHost((host) => host.commands)],
  ["rules", inAnyHost((host) => host.rules)],
];

const SERVER_LIST =
  /(?:^|\/)(?:\.?(?:[\w-]{1,40}[._-])?mcp(?:[._-]?(?:config|servers?|settings))?(?:\.\w{1,20})?\.json[c5]?|claude_desktop_config\.json|\.(?:vscode|cursor)\/mcp[^/]*\.jsonc?|mcpServers\/[^/]+)$/i;
const HOOK_LIST = /(?:^|\/)hooks(?:\.v\d)?\.json$/i;
const MANIFEST =
  /(?:^|\/)(?:\.[\w-]+-plugin\/[^/]+|\.github\/plugin\/[^/]+|gemini-extension|marketplace|plugin)\.json$/i;

/** A file that holds servers and little else, so they may stand under any key or none. */
export const isServerList = (path: string): boolean => SERVER_LIST.test(path);
export const isHookList = (path: string): boolean => HOOK_LIST.test(path);
export const isManifest = (path: string): boolean => MANIFEST.test(path);
export const isSkillFile = (path: string): boolean => /(?:^|\/)skill\.md$/i.test(path);
export const isMarkdown = (path: string): boolean => /\.(?:md|mdc|mdx|markdown|prompt)$/i.test(path);
export const isToolList = (path: string): boolean =>
  /(?:^|[/._-])tools[._-]?list\.json$|\.tools\.json$|\.toolfence\/tools\/[^/]+\.json$/i.test(path);

/** A file that a host loads as settings, so failing to read it must be reported. */
export const isConfig = (path: string): boolean =>
  isHostConfig(path) || isServerList(path) || isHookList(path) || isManifest(path);

export const instructionKindOf = (path: string): Skill["kind"] | undefined =>
  INSTRUCTIONS.find(([, matches]) => matches(path))?.[0];

/** At or below a place from which a host loads skills, instructions or code. */
export const isHostPlace = inAnyHost(contentOf);

const HOST_FOLDERS = new Set(
  HOSTS.flatMap(({ servers, skills = [] }) => [...Object.keys(servers), ...skills]).flatMap(
    (template) => /^\.[^/]+(?=\/)/.exec(template) ?? [],
  ),
);

/** Whether a host would load this path or look inside it, as far as the name tells. */
export const isLoaded = (path: string): boolean =>
  isConfig(path) || isSkillFile(path) || isHostPlace(path) || HOST_FOLDERS.has(path.slice(path.lastIndexOf("/") + 1));

const LANGUAGES: readonly (readonly [Language, RegExp, RegExp])[] = [
  [
    "shell",
    /\.(?:sh|bash|zsh|ksh|csh|fish|command)$/i,
    /^(?:(?:ba|z|k|da|a|t?c|fi)?sh|shell|console|shell-?session|terminal)$/,
  ],
  ["powershell", /\.(?:ps1|psm1|bat|cmd)$/i, /^(?:powershell|pwsh|ps1?|bat(?:ch)?|cmd)$/],
  ["javascript", /\.[cm]?[jt]sx?$/i, /^(?:node(?:js)?|deno|bun|[jt]sx?|javascript|typescript|[cm]js)$/],
  ["python", /\.pyw?$/i, /^(?:py|pycon|i?python[\d.]*|uv)$/],
  ["other", /\.(?:rb|p[lm]|php|lua|r|applescript)$/i, /^(?:rb|ruby|perl|php|lua|rscript|applescript|osascript)$/],
];

export const languageOfPath = (path: string): Language | undefined =>
  LANGUAGES.find(([, ending]) => ending.test(path))?.[0];

/** From an interpreter's name or a code fence's label. */
export const languageNamed = (name: string): Language | undefined =>
  LANGUAGES.find(([, , names]) => names.test(name.toLowerCase()))?.[0];

export function languageOfShebang(content: string): Language | undefined {
  const words = /^#!.{1,200}/.exec(content)?.[0].split(/[\s/]+/) ?? [];
  const named = words.map(languageNamed).find((language) => language !== undefined);
  // Rust's attributes begin the same way.
  return named ?? (/^#! ?\//.test(content) ? "other" : undefined);
}
