import { posix } from "node:path";
import type { Skill, Surface } from "../surface/surface.ts";
import { emptyDraft } from "../surface/surface.ts";
import { readConfig } from "./config.ts";
import { isInstalled, Layout } from "./layout.ts";
import { isToolManifest, readToolManifest } from "./manifests.ts";
import { CLINE_HOOK, type FileReason, MCP_LIBRARY, OtherFiles } from "./other-files.ts";
import { instructionKindOf, isConfig, isMarkdown, isSkillFile, languageOfPath } from "./places.ts";
import { Reader } from "./reader.ts";
import { FileReferences, type Reference } from "./references.ts";
import { addStructuredSkill, readSkill } from "./skills.ts";
import { parseDocument, type Syntax, syntaxOf } from "./syntax/syntax.ts";
import type { Candidate } from "./walk.ts";

const PACKAGE_MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml)$/;
const MAY_RUN_FILE =
  /sh\b|\b(?:python|node|deno|bun|ruby|perl|php|lua|source|exec)|\.(?:py|[cm]?[jt]s|rb|p[ls]|bat|cmd)|(?:^|\s)\. /;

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
  readonly #uses = new Map<Candidate, FileReason>();
  /** What each file was read as, so that a second name for it adds nothing twice. */
  readonly #taken = new Map<string, Set<string>>();

  constructor(candidates: readonly Candidate[], options: CollectOptions) {
    this.#candidates = candidates;
    this.#options = options;
    this.#layout = new Layout(candidates);
    this.#references = new FileReferences(candidates, options.findSkipped ?? ((): undefined => undefined));
    this.#reader = new Reader(options.maxBytes, this.#draft.unread);
    this.#others = new OtherFiles(this.#layout, this.#reader, this.#draft);
  }

  run(): Surface {
    for (const candidate of this.#candidates) this.#noteOwner(candidate);
    for (const candidate of this.#candidates) this.#readLoaded(candidate);
    // A map's iterator sees the entries added meanwhile, so a chain of references is followed to its end.
    for (const [candidate, use] of this.#uses) this.#readNamed(candidate, use);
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
    for (const { origin, value } of this.#draft.commands.slice(commands)) {
      // A rule file names the project's own build scripts; a skill or a command brings its scripts along.
      if (origin === "snippet" && (kind === "rules" || !MAY_RUN_FILE.test(value))) continue;
      for (const { file, runAs } of namedIn(value)) {
        if (origin !== "snippet" || runAs || languageOfPath(file.path))
          this.#use(file, { runAs, byServer: origin === "server" });
      }
    }
    for (const { key, text } of this.#draft.settings.slice(settings)) {
      const as = REFERENCES[key];
      for (const { file } of as && text ? namedIn(text.value) : []) this.#use(file, { place: as });
    }
    const imports = kind === "rules" ? this.#reader.text(candidate, true)?.content.match(/(?<!\S)@\S+/g) : undefined;
    for (const { file } of namedIn(imports?.join(" ") ?? "")) this.#use(file, { place: ".claude/rules/*" });
  }

  #use(file: Candidate, use: FileReason): void {
    const known = this.#uses.get(file);
    this.#uses.set(
      file,
      known ? { ...use, ...known, runAs: known.runAs ?? use.runAs, byServer: known.byServer && use.byServer } : use,
    );
  }

  /** Reads a file that a loaded one names, and notes the scripts that it names in turn. */
  #readNamed(candidate: Candidate, { place, runAs, byServer }: FileReason): void {
    const { path } = candidate;
    const suits = place?.endsWith(".json") ? syntaxOf(candidate.place) === "json" : isMarkdown(candidate.place);
    if (place && suits) this.#readLoaded({ ...candidate, place: place.replace("*", posix.basename(path)) });
    if (!runAs && (place || this.#taken.has(candidate.identity))) return;
    const [commands, code] = [this.#draft.commands.length, this.#draft.code.length];
    this.#readOther(candidate);
    const ownCode = this.#draft.code.slice(code).filter(({ origin }) => origin === "script");
    const ownCommands = this.#draft.commands.slice(commands).filter(({ origin }) => origin === "script");
    // A server's sources are many, and change with the project that holds them.
    const followed = byServer || isInstalled(path) ? [] : ownCode;
    for (const { value } of [...ownCommands, ...followed]) {
      for (const { file, runAs: language } of this.#references.namedIn(value, path)) {
        if (language || languageOfPath(file.path)) this.#use(file, { runAs: language, byServer });
      }
    }
    for (const { value } of followed) for (const file of this.#references.importedBy(value, path)) this.#use(file, {});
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

  #readOther(candidate: Candidate): void {
    this.#take(candidate, "other");
    this.#others.read(candidate, this.#uses.get(candidate));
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
