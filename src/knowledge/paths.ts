import path from "node:path";
import { matchesIn } from "../text/search.ts";

/**
 * How the tables here write a path. It is relative to a project unless it begins with `~/`, `APP/` (the platform's
 * folder for application settings), `/` or `C:/`. A `*` stands for any part of one name. A folder covers all within it.
 */
export type PathTemplate = string;

/** What decides where a template leads. */
export interface Machine {
  readonly home: string;
  readonly platform: NodeJS.Platform;
  readonly env: NodeJS.ProcessEnv;
  /** Where paths that begin with `/` start. */
  readonly systemRoot: string;
}

/** Environment variables that move a folder or a file, each with the template that it replaces. */
export type MovedBy = Readonly<Record<string, PathTemplate>>;

const ANCHOR = /^(?:~|APP|C:)?\//;

export const isProjectPath = (template: PathTemplate): boolean => !ANCHOR.test(template);
export const isUserPath = (template: PathTemplate): boolean => /^(?:~|APP)\//.test(template);
export const withoutAnchor = (template: PathTemplate): string => template.replace(ANCHOR, "");

/** A path as a person writes it, with the home folder in the place of its `~`. */
export const inHome = (file: string, home: string): string => file.replace(/^~(?=$|[\\/])/, () => home);

export const inProjectAndHome = (...paths: readonly string[]): PathTemplate[] =>
  paths.flatMap((one) => [one, `~/${one}`]);

export const inEach = (folders: readonly PathTemplate[], ...names: readonly string[]): PathTemplate[] =>
  folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));

function applicationFolder({ home, platform, env }: Machine): string {
  if (platform === "darwin") return path.join(home, "Library/Application Support");
  if (platform === "win32") return env.APPDATA || path.join(home, "AppData/Roaming");
  return env.XDG_CONFIG_HOME || path.join(home, ".config");
}

/** Where a user-level or system template is on this machine, if this platform has it. Any `*` stays. */
export function resolveTemplate(template: PathTemplate, machine: Machine, movedBy: MovedBy = {}): string | undefined {
  const xdg = { XDG_CONFIG_HOME: "~/.config", XDG_DATA_HOME: "~/.local/share" };
  for (const [variable, usual] of Object.entries({ ...movedBy, ...xdg })) {
    const moved = machine.env[variable];
    if (!moved) continue;
    if (`${template}/`.startsWith(`${usual}/`)) return path.join(moved, template.slice(usual.length));
    // `~/.claude.json` moves into the folder that takes the place of `~/.claude`.
    if (template === `${usual}.json`) return path.join(moved, path.basename(template));
  }
  if (template.startsWith("~/")) return path.join(machine.home, template.slice(2));
  if (template.startsWith("APP/")) return path.join(applicationFolder(machine), template.slice(4));
  if (isProjectPath(template) || template.startsWith("C:/") !== (machine.platform === "win32")) return undefined;
  if (template.startsWith("/Library/") && machine.platform !== "darwin") return undefined;
  return template.startsWith("/") ? path.join(machine.systemRoot, template) : template;
}

/** A path with `*` in it as the source of a regular expression, with `star` in the place of each. */
export const patternSource = (pattern: string, star = "[^/]*"): string =>
  pattern.replace(/[.+?^$()[\]{}|\\]/g, "\\$&").replaceAll("*", () => star);

/** Windows ignores a name's trailing dots and spaces, and reads `name::$DATA` as `name`. */
const asWindowsReadsIt = (file: string): string =>
  file.replaceAll("\\", "/").replace(/(?:::\$data|(?<=[^./ ])[. ]+)(?=\/|$)/gi, "");

/**
 * Tests a path against templates at any depth, since a repository may hold several projects or a copy of a home
 * folder. Letter case is ignored, as on most disks. With `exact`, what lies inside a matching folder does not match.
 */
export function atAnyDepth(templates: readonly PathTemplate[], { exact = false } = {}): (file: string) => boolean {
  const names = new Set(templates.map((template) => patternSource(withoutAnchor(template))));
  const pattern = new RegExp(`(?:^|/)(?:${[...names].join("|")})${exact ? "$" : "(?:/|$)"}`, "i");
  return (file) => pattern.test(asWindowsReadsIt(file));
}

/** Either slash, or the gap between two strings that code joins into a path. */
const SEPARATOR_IN_TEXT = String.raw`(?:[/\\]{1,2}|["'] ?[,/] ?["'])`;

/** Paths of one kind. */
export interface PathGroup {
  /** A noun for a sentence. */
  readonly what: string;
  readonly paths: readonly PathTemplate[];
}

function mentionSource(template: PathTemplate): string {
  const name = template.startsWith("/") ? template : withoutAnchor(template);
  // `client.ssh` is a property, and `valid_rsa` another name.
  const start = name.startsWith(".") ? String.raw`(?<![\w)\]])` : /^\w/.test(name) ? String.raw`\b` : "";
  const body = patternSource(name.replace(/^\*|\*$/g, ""), String.raw`[\w .-]{0,60}`);
  return start + body.replaceAll("/", SEPARATOR_IN_TEXT) + (name.endsWith("*") ? "" : String.raw`(?![\w-])`);
}

/** The longest piece of a template that stands as it is in every mention. */
const fixedPartOf = (template: PathTemplate): string =>
  withoutAnchor(template)
    .split(/[/*]/)
    .reduce((longest, piece) => (piece.length > longest.length ? piece : longest));

interface Mention {
  /** The noun of the path's group. */
  readonly what: string;
  readonly start: number;
  readonly end: number;
}

/** Finds where a command, code or prose names a path of some group. */
export class PathMentions {
  /** One pattern for them all would take longer to compile than a scan spends on searching. */
  readonly #paths: readonly { readonly what: string; readonly part: string; readonly pattern: RegExp }[];
  /** Most texts lack it. */
  readonly #anyPart: RegExp;

  /** `unless` is the source of a pattern that may not follow the name. */
  constructor(groups: readonly PathGroup[], unless = "(?!)") {
    this.#paths = groups.flatMap(({ what, paths }) =>
      paths.map((path) => ({
        what,
        part: fixedPartOf(path).toLowerCase(),
        pattern: new RegExp(`${mentionSource(path)}(?!${unless})`, "gi"),
      })),
    );
    this.#anyPart = new RegExp([...new Set(this.#paths.map(({ part }) => patternSource(part)))].join("|"), "i");
  }

  /** In the order of the text. They may overlap. */
  allIn(text: string): Mention[] {
    if (!this.#anyPart.test(text)) return [];
    const lowered = text.toLowerCase();
    return this.#paths
      .filter(({ part }) => lowered.includes(part))
      .flatMap(({ what, pattern }) =>
        Array.from(matchesIn(text, pattern), ({ 0: found, index }) => ({
          what,
          start: index,
          end: index + found.length,
        })),
      )
      .sort((a, b) => a.start - b.start);
  }

  /** The noun for the first path that a text names, if it names any. */
  whatIn(text: string): string | undefined {
    return this.allIn(text)[0]?.what;
  }
}

/**
 * A path as Windows takes it, with forward slashes and a capital drive letter. Editors write `/c:/a` there, and Git
 * Bash `/c/a`. What starts at the top of the current drive is put on that of `folder`.
 */
export function windowsPath(written: string, folder: string): string {
  const slashed = written.replaceAll("\\", "/").replace(/^\/\/[?.]\/(?=[a-z]:)/i, "");
  const [start, drive] = /^\/?([a-z]):\/?/i.exec(slashed) ?? /^(?:\/cygdrive)?\/([a-z])(?:\/|$)/i.exec(slashed) ?? [];
  if (start && drive) return `${drive.toUpperCase()}:/${slashed.slice(start.length)}`;
  return /^\\(?![\\/])/.test(written) ? folder.slice(0, 2) + slashed : slashed;
}
