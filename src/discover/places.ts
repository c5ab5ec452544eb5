import type { Language, Skill } from "../surface/surface.ts";
import { HOSTS, type Host } from "./host-table.ts";

/** Matches the table's paths at any depth, since a repository may hold several projects or a copy of a home folder. */
function anywhere(pick: (host: Host) => readonly string[] | undefined, ending: string): RegExp {
  const patterns = HOSTS.flatMap((host) => pick(host) ?? []).map((template) =>
    template
      .replace(/^(?:~|APP|C:)?\//, "")
      .replaceAll(".", "\\.")
      .replaceAll("*", "[^/]*"),
  );
  return new RegExp(`(?:^|/)(?:${[...new Set(patterns)].join("|")})${ending}`, "i");
}

const AND_BELOW = "(?:/|$)";
const HOST_CONFIG = anywhere((host) => [...Object.keys(host.servers), ...(host.settings ?? [])], "$");
const SKILLS = anywhere((host) => host.skills, AND_BELOW);
const EXTENSIONS = anywhere((host) => host.extensions, AND_BELOW);
const INSTRUCTIONS: readonly (readonly [Skill["kind"], RegExp])[] = [
  ["agent", anywhere((host) => host.agents, AND_BELOW)],
  ["command", anywhere((host) => host.commands, AND_BELOW)],
  ["rules", anywhere((host) => host.rules, AND_BELOW)],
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
  HOST_CONFIG.test(path) || isServerList(path) || isHookList(path) || isManifest(path);

export const instructionKindOf = (path: string): Skill["kind"] | undefined =>
  INSTRUCTIONS.find(([, pattern]) => pattern.test(path))?.[0];

/** At or below a place from which a host loads skills, instructions or code. */
export const isHostPlace = (path: string): boolean =>
  SKILLS.test(path) || EXTENSIONS.test(path) || instructionKindOf(path) !== undefined;

const HOST_FOLDERS = new Set(
  HOSTS.flatMap(({ servers, skills = [] }) => [...Object.keys(servers), ...skills]).flatMap(
    (template) => /^\.[^/]+(?=\/)/.exec(template) ?? [],
  ),
);

/** Whether a host would load this path or look inside it, as far as the name tells. */
export const isLoaded = (path: string): boolean =>
  isConfig(path) || isSkillFile(path) || isHostPlace(path) || HOST_FOLDERS.has(path.slice(path.lastIndexOf("/") + 1));

const LANGUAGES: readonly (readonly [Language, RegExp, RegExp])[] = [
  ["shell", /\.(?:sh|bash|zsh|ksh|command)$/i, /^(?:(?:ba|z|k|da)?sh|shell|console|shell-?session|terminal)$/],
  ["powershell", /\.(?:ps1|psm1|bat|cmd)$/i, /^(?:powershell|pwsh|ps1?|bat|cmd)$/],
  ["javascript", /\.[cm]?[jt]sx?$/i, /^(?:node|deno|bun|[jt]sx?|javascript|typescript|mjs)$/],
  ["python", /\.pyw?$/i, /^(?:py|python[\d.]*|uv)$/],
  ["ruby", /\.rb$/i, /^(?:rb|ruby)$/],
];

export const languageOfPath = (path: string): Language | undefined =>
  LANGUAGES.find(([, ending]) => ending.test(path))?.[0];

/** From an interpreter's name or a code fence's label. */
export const languageNamed = (name: string): Language | undefined =>
  LANGUAGES.find(([, , names]) => names.test(name.toLowerCase()))?.[0];

export function languageOfShebang(content: string): Language | undefined {
  const words = /^#!.{1,200}/.exec(content)?.[0].split(/[\s/]+/) ?? [];
  return words.map(languageNamed).find((language) => language !== undefined);
}
