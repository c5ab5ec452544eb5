import type { Source } from "../surface/source.ts";
import type { ScannedFile, ShippedFile, Skill, Surface } from "../surface/surface.ts";
import { verbatim } from "../surface/text.ts";
import { readConfig } from "./config.ts";
import { type DataFile, readData } from "./data-file.ts";
import { emptyDraft } from "./draft.ts";
import { Layout } from "./layout.ts";
import { isToolManifest, readToolManifest } from "./manifests.ts";
import { addCode, addPrompt } from "./markdown.ts";
import {
  instructionKindOf,
  isConfig,
  isMarkdown,
  isSkillFile,
  isToolList,
  languageOfPath,
  languageOfShebang,
} from "./places.ts";
import { Reader } from "./reader.ts";
import { addStructuredSkill, readSkill } from "./skills.ts";
import { parseDocument, type Syntax, syntaxOf } from "./syntax/syntax.ts";
import type { Candidate } from "./walk.ts";

const MCP_LIBRARY =
  /@modelcontextprotocol\/(?:sdk|server)["'/]|\bfastmcp\b|\b(?:from|import) mcp\b|["']mcp(?:\[\w+\])?\s?[>=~"']/;
const PACKAGE_MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml)$/;
/** They quote what was scanned, which would then be reported twice. */
const OWN_RECORDS = /(?:^|\/)(?:toolfence\.(?:lock|baseline)|\.toolward[.-](?:lock|baseline))\.json$/;
const NAMES_SCRIPT = /\.(?:sh|py|[cm]?js|ts|rb|ps1)\b/;
/** Longer code that no extension uses is a bundle, whose findings nobody would act on. */
const HANDWRITTEN = 100_000;
const CLINE_HOOK = /(?:\.clinerules|Cline)\/hooks\/(\w+)(?:\.ps1)?$/i;

export interface CollectOptions {
  readonly maxBytes: number;
  readonly onProgress?: (done: number, total: number) => void;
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
  readonly #shipped = new Map<string, ShippedFile[]>();
  /** What each file was read as, so that a second name for it adds nothing twice. */
  readonly #taken = new Map<string, Set<string>>();

  constructor(candidates: readonly Candidate[], options: CollectOptions) {
    this.#candidates = candidates;
    this.#options = options;
    this.#layout = new Layout(candidates);
    this.#reader = new Reader(options.maxBytes, this.#draft.unread);
  }

  run(): Surface {
    for (const candidate of this.#candidates) this.#noteOwner(candidate);
    const named = new Map<Candidate, string>();
    for (const candidate of this.#candidates) this.#readLoaded(candidate, named);
    // A map's iterator sees the entries added meanwhile, so a chain of references is followed to its end.
    for (const [candidate, place] of named) this.#readNamed(candidate, place, named);
    for (const candidate of this.#candidates) {
      if (!this.#taken.has(candidate.identity)) this.#readOther(candidate, candidate.named);
    }
    return this.#draft;
  }

  #noteOwner(candidate: Candidate): void {
    const { path, place } = candidate;
    const manifest = PACKAGE_MANIFEST.test(place) ? this.#reader.text(candidate, false)?.content : undefined;
    if (manifest && MCP_LIBRARY.test(manifest.replace(/"devDependencies"[^}]*/, "")))
      this.#layout.addServerPackage(path);
    const skill = this.#layout.skillOf(path);
    const content = skill === undefined || isSkillFile(place) ? undefined : this.#reader.content(candidate);
    if (skill !== undefined && content !== undefined)
      this.#filesOf(skill).push({ path: path.slice(skill.length), content });
  }

  #filesOf(skill: string): ShippedFile[] {
    const files = this.#shipped.get(skill) ?? [];
    this.#shipped.set(skill, files);
    return files;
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
  #readLoaded(candidate: Candidate, named: Map<Candidate, string>): void {
    const { place } = candidate;
    const [syntax, kind] = [syntaxOf(place), this.#kindOf(candidate)];
    const [commands, settings] = [this.#draft.commands.length, this.#draft.settings.length];
    if (syntax && (isConfig(place) || isToolManifest(place) || kind)) this.#readConfig(candidate, place, syntax, kind);
    else if (kind) this.#readInstructions(candidate, kind);
    const note = (text: string, as: string): void => {
      for (const found of this.#layout.namedIn(text, candidate.path)) if (!named.has(found)) named.set(found, as);
    };
    for (const { origin, value } of this.#draft.commands.slice(commands)) {
      // A rule file names the project's own build scripts; a skill or a command brings its scripts along.
      if (origin !== "snippet" || (kind !== "rules" && NAMES_SCRIPT.test(value))) note(value, "");
    }
    for (const { key, text } of this.#draft.settings.slice(settings)) {
      const as = REFERENCES[key];
      if (as && text) note(text.value, as);
    }
    const imports = kind === "rules" ? this.#reader.text(candidate, true)?.content.match(/(?<!\S)@\S+/g) : undefined;
    if (imports) note(imports.join(" "), ".claude/rules/*");
  }

  /** Reads a file that a loaded one names, as if it were called `place`. */
  #readNamed(candidate: Candidate, place: string, named: Map<Candidate, string>): void {
    const suits = place.endsWith(".json") ? syntaxOf(candidate.place) === "json" : isMarkdown(candidate.place);
    if (place && suits) this.#readLoaded({ ...candidate, place: place.replace("*", baseName(candidate.path)) }, named);
    if (place || this.#taken.has(candidate.identity)) return;
    const before = this.#draft.commands.length;
    this.#readOther(candidate, true);
    for (const { origin, value } of this.#draft.commands.slice(before)) {
      const further = origin === "script" ? this.#layout.namedIn(value, candidate.path) : [];
      for (const found of further) if (!named.has(found) && languageOfPath(found.path)) named.set(found, "");
    }
  }

  #readConfig(candidate: Candidate, place: string, syntax: Syntax, kind: Skill["kind"] | undefined): void {
    const source = this.#take(candidate, syntax) ? this.#reader.text(candidate, true) : undefined;
    if (!source) return;
    const { root, fault } = parseDocument(source, syntax);
    if (fault) this.#reader.giveUp(candidate, fault);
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
    const files = kind === "skill" ? this.#filesOf(this.#layout.skillOf(candidate.path) ?? "") : [];
    const root = readSkill(source, candidate.place, kind, files, this.#draft);
    this.#draft.files.push({ source, kind: "instructions", root });
  }

  /** Reads a file by what it holds. One that is `used` by an extension must be readable. */
  #readOther(candidate: Candidate, used: boolean): void {
    const { path, place } = candidate;
    const shipped = used || this.#layout.isShipped(candidate) || isConfig(place);
    this.#take(candidate, "other");
    if (!used && OWN_RECORDS.test(place)) return;
    if (!shipped && !isToolList(place) && this.#layout.isGenerated(path)) return;
    const isKnownText = isMarkdown(place) || languageOfPath(place) !== undefined;
    const source = this.#reader.text(candidate, (shipped && isKnownText) || isToolList(place));
    if (!source) return;
    const syntax = syntaxOf(place);
    const { fault, ...read }: DataFile = syntax
      ? readData(source, syntax, { ...candidate, shipped }, this.#draft)
      : this.#readText(source, candidate, shipped);
    if (fault) this.#reader.giveUp(candidate, fault);
    const isReference = read.kind === "other" && shipped && this.#layout.skillOf(path) !== undefined;
    this.#draft.files.push({ source, ...read, kind: isReference ? "reference" : read.kind });
  }

  #readText(source: Source, { path, place }: Candidate, shipped: boolean): Omit<ScannedFile, "source"> {
    const whole = verbatim(source);
    const language = languageOfPath(place) ?? languageOfShebang(source.content);
    const event = CLINE_HOOK.exec(place)?.[1];
    if (event) this.#draft.hooks.push({ kind: "command", event: { value: event, span: whole.span }, action: whole });
    if (language || event) {
      const isTest = !shipped && this.#layout.isTest(path);
      const isScript = shipped || (!isTest && MCP_LIBRARY.test(source.content));
      if (isScript || (!isTest && source.content.length < HANDWRITTEN))
        addCode(whole, language ?? "shell", isScript ? "script" : "bystander", path, this.#draft);
      return { kind: isScript ? "script" : "other" };
    }
    const inSkill = this.#layout.skillOf(path) !== undefined && shipped;
    if (
      isMarkdown(place) &&
      /(?:^|\/)(?:(?:sub)?agents|commands)\//i.test(place) &&
      !inSkill &&
      /^---\s/.test(source.content)
    ) {
      const kind = /(?:^|\/)commands\//i.test(place) ? "command" : "agent";
      return { kind: "instructions", root: readSkill(source, place, kind, [], this.#draft) };
    }
    if (isMarkdown(place) || (inSkill && /\.txt$/i.test(place)))
      addPrompt({ ...whole, role: inSkill ? "reference" : "document", subject: path }, this.#draft);
    return { kind: "other" };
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

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
