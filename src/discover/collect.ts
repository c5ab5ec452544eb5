import { posix } from "node:path";
import type { Skill, Surface } from "../surface/surface.ts";
import { emptyDraft } from "../surface/surface.ts";
import { groupedBy } from "../text/lookup.ts";
import { readConfig } from "./config.ts";
import { Layout } from "./layout.ts";
import { isToolManifest, readToolManifest } from "./manifests.ts";
import { CLINE_HOOK, MCP_LIBRARY, OtherFiles, type Script } from "./other-files.ts";
import { instructionKindOf, isConfig, isMarkdown, isSkillFile, languageOfPath } from "./places.ts";
import { Reader } from "./reader.ts";
import { FileReferences, type Reference } from "./references.ts";
import { addStructuredSkill, readSkill } from "./skills.ts";
import { parseDocument, type Syntax, syntaxOf } from "./syntax/syntax.ts";
import { FileUses } from "./uses.ts";
import type { Candidate } from "./walk.ts";

const PACKAGE_MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml)$/;

export interface CollectOptions {
  readonly maxBytes: number;
  readonly onProgress?: (done: number, total: number) => void;
  readonly findSkipped?: (path: string) => Candidate | undefined;
}

/** Builds the surface. Configs and instructions come first, because what they name counts as part of an extension. */
export function collect(candidates: readonly Candidate[], options: CollectOptions): Surface {
  return new SurfaceBuilder(candidates, options).run();
}

class SurfaceBuilder {
  readonly #draft = emptyDraft();
  readonly #candidates: readonly Candidate[];
  readonly #options: CollectOptions;
  readonly #layout: Layout;
  readonly #reader: Reader;
  readonly #references: FileReferences;
  readonly #others: OtherFiles;
  readonly #uses: FileUses;
  /** What each file was read as, so that a second name for it adds nothing twice. */
  readonly #taken = new Map<string, Set<string>>();

  constructor(candidates: readonly Candidate[], options: CollectOptions) {
    this.#candidates = candidates;
    this.#options = options;
    this.#layout = new Layout(candidates);
    this.#references = new FileReferences(candidates, options.findSkipped ?? ((): undefined => undefined));
    this.#reader = new Reader(options.maxBytes, this.#draft.unread);
    this.#others = new OtherFiles(this.#layout, this.#reader, this.#draft);
    this.#uses = new FileUses(this.#layout, this.#references, this.#reader, this.#draft, (file) =>
      this.#isLoaded(file),
    );
  }

  run(): Surface {
    for (const candidate of this.#candidates) this.#noteOwner(candidate);
    for (const candidate of this.#candidates) this.#readLoaded(candidate);
    this.#readPending();
    // What an agent is given goes first, so that a script which it names is not taken for code that nothing uses.
    for (const candidate of this.#candidates) {
      if (!this.#taken.has(candidate.identity) && this.#layout.isShippedToAgent(candidate))
        this.#readAndFollow(candidate);
      this.#readPending();
    }
    for (const candidate of this.#candidates) {
      if (!this.#taken.has(candidate.identity)) this.#readOther(candidate);
    }
    return this.#draft;
  }

  #noteOwner(candidate: Candidate): void {
    const { path, place } = candidate;
    const manifest = PACKAGE_MANIFEST.test(place) ? this.#reader.text(candidate, false)?.content : undefined;
    if (manifest && MCP_LIBRARY.test(manifest.replace(/"devDependencies"[^}]*/, "")))
      this.#layout.addServerPackage(path);
    this.#others.addToSkill(candidate);
  }

  #take({ identity }: Candidate, as: string): boolean {
    const uses = this.#taken.get(identity) ?? new Set();
    if (uses.has(as)) return false;
    this.#taken.set(identity, uses.add(as));
    this.#options.onProgress?.(this.#taken.size, this.#candidates.length);
    return true;
  }

  #kindOf({ path, place }: Candidate): Skill["kind"] | undefined {
    if (isSkillFile(place)) return "skill";
    if (CLINE_HOOK.test(place) || languageOfPath(place)) return undefined;
    const part = this.#layout.pluginPartOf(path)?.toLowerCase();
    const byPlugin = part === "commands" ? "command" : part === "rules" ? part : part && "agent";
    const isText = isMarkdown(place) || syntaxOf(place) !== undefined || /(?:^|\/)\.?[^./]+(?:\.txt)?$/.test(place);
    return isText ? (instructionKindOf(place) ?? (byPlugin || undefined)) : undefined;
  }

  /** Reads a file that a host loads because of where it is. */
  #readLoaded(candidate: Candidate): void {
    const { place } = candidate;
    const [syntax, kind] = [syntaxOf(place), this.#kindOf(candidate)];
    const [commands, settings] = [this.#draft.commands.length, this.#draft.settings.length];
    if (syntax && (isConfig(place) || isToolManifest(place) || kind)) this.#readConfig(candidate, place, syntax, kind);
    else if (kind) this.#readInstructions(candidate, kind);
    const namedIn = (text: string): Reference[] => [...this.#references.namedIn(text, candidate.path)];
    const added = this.#draft.settings.slice(settings);
    const folders = added
      .flatMap(({ name, text }) => (name.value === "cwd" && text ? `\ncd ${text.value}` : []))
      .join("");
    for (const [origin, group] of groupedBy(this.#draft.commands.slice(commands), ({ origin }) => origin)) {
      // A rule file names the project's own build scripts; a skill or a command brings its scripts along.
      if (origin === "snippet" && kind === "rules") continue;
      const lines = group.map(({ value }) => value);
      // Any command may start in any of the folders. As one text, those are read once.
      for (const line of folders ? [lines.join("; ") + folders] : lines)
        this.#uses.followCommand(line, origin, candidate);
    }
    for (const { key, text } of added) {
      const as = REFERENCES[key];
      for (const { file } of as && text ? namedIn(text.value) : []) this.#uses.add(file, { place: as });
    }
    const imports = kind === "rules" ? this.#reader.text(candidate, true)?.content.match(/(?<!\S)@\S+/g) : undefined;
    for (const { file } of namedIn(imports?.join(" ") ?? "")) this.#uses.add(file, { place: ".claude/rules/*" });
  }

  #readPending(): void {
    for (const [file, { place, runAs }] of this.#uses.pending()) {
      const suits = place?.endsWith(".json") ? syntaxOf(file.place) === "json" : isMarkdown(file.place);
      if (place && suits) this.#readLoaded({ ...file, place: place.replace("*", posix.basename(file.path)) });
      if (runAs || !(place || this.#isLoaded(file))) this.#readAndFollow(file);
    }
  }

  #isLoaded({ identity }: Candidate): boolean {
    return [...(this.#taken.get(identity) ?? [])].some((as) => as !== "other");
  }

  #readConfig(candidate: Candidate, place: string, syntax: Syntax, kind: Skill["kind"] | undefined): void {
    const source = this.#take(candidate, syntax) ? this.#reader.text(candidate, true) : undefined;
    if (!source) return;
    const { root, fault } = parseDocument(source, syntax);
    if (fault) this.#reader.markUnread(candidate, fault);
    const isManifest = isToolManifest(place);
    this.#draft.files.push({ source, kind: isManifest ? "manifest" : "config", root });
    if (!root) return;
    if (isManifest) readToolManifest(root, this.#draft);
    else readConfig(root, place, this.#draft);
    if (kind) addStructuredSkill(root, place, kind, this.#draft);
  }

  #readInstructions(candidate: Candidate, kind: Skill["kind"]): void {
    const source = this.#take(candidate, "instructions") ? this.#reader.text(candidate, true) : undefined;
    if (!source) return;
    const files = kind === "skill" ? this.#others.filesOf(this.#layout.skillOf(candidate.path) ?? "") : [];
    const root = readSkill(source, candidate.place, kind, files, this.#draft);
    this.#draft.files.push({ source, kind: "instructions", root });
  }

  #readOther(candidate: Candidate): Script | undefined {
    this.#take(candidate, "other");
    return this.#others.read(candidate, this.#uses.of(candidate));
  }

  #readAndFollow(candidate: Candidate): void {
    const [reason, before] = [this.#uses.of(candidate), this.#draft.commands.length];
    const script = this.#readOther(candidate);
    const isProjectCode = reason?.isProjectCode === true;
    for (const { value, origin } of this.#draft.commands.slice(before)) {
      if (value !== script?.text)
        this.#uses.followCommand(value, origin, candidate, isProjectCode || origin === "server");
    }
    if (script && (reason || this.#layout.isEntryPoint(candidate)))
      this.#uses.followScript(script, candidate, isProjectCode);
  }
}

/** Settings that name further files, with the place that such a file is then read as. */
const REFERENCES: Readonly<Record<string, string>> = Object.assign(Object.create(null), {
  mcpServers: ".mcp.json",
  hooks: "hooks.json",
  commands: ".claude/commands/*",
  agents: ".claude/agents/*",
  contextFileName: ".claude/rules/*",
  "context.fileName": ".claude/rules/*",
  instructions: ".claude/rules/*",
});
