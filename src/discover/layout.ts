import { isHostPlace, isManifest, isSkillFile } from "./places.ts";
import type { Candidate } from "./walk.ts";

const TESTS =
  /(?:^|\/)(?:tests?|__tests__|specs?|e2e|evals?|fixtures|testdata)\/|[._-](?:test|spec)\.\w+$|(?:^|\/)test_[^/]*$/i;
const GENERATED = /(?:^|\/)(?:dist|build|out|target|vendor|coverage)\//;
const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv|site-packages)\//;
const AGENT_PARTS =
  /^(|.*\/)(?:skills\/[^/]+\/SKILL\.md|(?:agents|commands)\/[^/]+\.md|hooks\/hooks\.json|\.mcp\.json)$/;
const PLUGIN_PART = /^(agents|subagents|commands|rules)\//i;

export const isInstalled = (path: string): boolean => INSTALLED.test(path);
export const isGenerated = (path: string): boolean => GENERATED.test(path) || INSTALLED.test(path);
export const isTestFile = (path: string): boolean => TESTS.test(path);

/** The folders that hold a path, nearest first, each with a final slash. The last is the scanned folder, "". */
export function foldersAbove(path: string): string[] {
  const folders = [""];
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) folders.push(path.slice(0, end + 1));
  return folders.reverse();
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

/** Which files belong to which extension. */
export class Layout {
  readonly #skills = new Set<string>();
  readonly #plugins = new Set<string>();
  readonly #servers = new Set<string>();
  readonly #paths: ReadonlySet<string>;

  constructor(candidates: readonly Candidate[]) {
    this.#paths = new Set(candidates.map(({ path }) => path));
    const withParts = new Set(candidates.map(({ path }) => AGENT_PARTS.exec(path)?.[1]));
    for (const { path, place } of candidates) {
      // Many kinds of software have a `plugin.json`.
      if (/(?<!plugin\/)plugin\.json$/i.test(place) && !withParts.has(folderOf(path))) continue;
      if (isSkillFile(place)) this.#skills.add(folderOf(path));
      else if (isManifest(place) && !/marketplace\.json$/i.test(place))
        this.#plugins.add(folderOf(path).replace(/(?:\.[\w-]+-plugin|\.github\/plugin)\/$/i, ""));
    }
  }

  /** Marks the package of this manifest as an MCP server. */
  addServerPackage(manifest: string): void {
    this.#servers.add(folderOf(manifest));
  }

  /** The folder of the nearest skill. */
  skillOf(path: string): string | undefined {
    return foldersAbove(path).find((folder) => this.#skills.has(folder));
  }

  /** What a plugin's `agents/`, `commands/` or `rules/` folder makes of a file. */
  pluginPartOf(path: string): string | undefined {
    const root = foldersAbove(path).find((folder) => this.#plugins.has(folder));
    return root === undefined ? undefined : PLUGIN_PART.exec(path.slice(root.length))?.[1];
  }

  /** Whether an extension ships this file as its own. */
  isShipped({ path, place }: Candidate): boolean {
    const skill = this.skillOf(path);
    if (skill !== undefined) return !INSTALLED.test(path.slice(skill.length));
    const root = foldersAbove(path).find((folder) => this.#plugins.has(folder) || this.#servers.has(folder));
    if (root === undefined) return isHostPlace(place);
    const inner = path.slice(root.length);
    // A server's build is read only where its sources are missing.
    const hasSources = this.#servers.has(root) && this.#paths.has(`${root}tsconfig.json`);
    return !TESTS.test(inner) && !(GENERATED.test(inner) && hasSources);
  }

  /** Whether an agent may use the file though nothing names it. A plugin's other files include its own build and tests. */
  isEntryPoint(candidate: Candidate): boolean {
    const { path, place } = candidate;
    if (this.skillOf(path) !== undefined) return this.isShipped(candidate);
    const plugin = foldersAbove(path).find((folder) => this.#plugins.has(folder));
    return plugin === undefined ? isHostPlace(place) : path.startsWith(`${plugin}bin/`);
  }

  /** Whether it is anywhere in a skill's or a plugin's folder. */
  isInExtension({ path }: Candidate): boolean {
    return foldersAbove(path).some((folder) => this.#skills.has(folder) || this.#plugins.has(folder));
  }

  /** Whether a skill, a plugin or a host's own folder ships the file. A server's package is not among them. */
  isShippedToAgent(candidate: Candidate): boolean {
    return (this.isInExtension(candidate) || isHostPlace(candidate.place)) && this.isShipped(candidate);
  }
}
