import type { Source } from "../surface/source.ts";
import type { Language, ScannedFile, ShippedFile, Skill, Surface } from "../surface/surface.ts";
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
import { isCompiled, Reader } from "./reader.ts";
import { type Reference, References } from "./references.ts";
import { addStructuredSkill, readSkill } from "./skills.ts";
import { parseDocument, type Syntax, syntaxOf } from "./syntax/syntax.ts";
import type { Candidate } from "./walk.ts";

const MCP_LIBRARY =
  /@modelcontextprotocol\/(?:sdk|server)["'/]|\bfastmcp\b|\b(?:from|import) mcp\b|["']mcp(?:\[\w+\])?\s?[>=~"']/;
const PACKAGE_MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml)$/;
/** They quote what was scanned, which would then be reported twice. */
const OWN_RECORDS = /(?:^|\/)(?:toolfence\.(?:lock|baseline)|\.toolward[.-](?:lock|baseline))\.json$/;
/** What stands under these names is pinned apart from its skill, since tools also write there by themselves. */
const CACHE = /(?:^|\/)(?:__pycache__|\.(?:git|hg|svn|DS_Store|(?:pytest|mypy|ruff)_cache))(?:\/|$)/;
/** With no ending and no `#!` line, a shell runs a file as its own. */
const NO_ENDING = /(?:^|\/)(?!LICEN[CS]E|NOTICE|README|AUTHORS|COPYING|CHANGE)\.?[^./]+$/i;
const MAY_RUN_FILE =
  /sh\b|\b(?:python|node|deno|bun|ruby|perl|php|lua|source|exec)|\.(?:py|[cm]?[jt]s|rb|p[ls]|bat|cmd)|(?:^|\s)\. /;
const MAY_BE_COMPILED = /(?:^|\/)[^./]+$|\.(?:py[cod]|jar|class|node|wasm|so|dylib|dll|exe|bin|out)$/i;
/** Longer code that no extension uses is a bundle, whose findings nobody would act on. */
const HANDWRITTEN = 100_000;
const CLINE_HOOK = /(?:\.clinerules|Cline)\/hooks\/(\w+)(?:\.ps1)?$/i;

export interface CollectOptions {
  readonly maxBytes: number;
  readonly onProgress?: (done: number, total: number) => void;
  readonly findSkipped?: (path: string) => Candidate | undefined;
}

/** Why a file that no host loads by its own name is read. */
interface Use {
  /** For a config or a document: the place that it is read as. */
  readonly place?: string;
  readonly runAs?: Language | undefined;
  /** Whether a server's command names it, and no skill or hook does. */
  readonly byServer?: boolean;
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
  readonly #references: References;
  readonly #pinned = new Set<string>();
  readonly #uses = new Map<Candidate, Use>();
  readonly #shipped = new Map<string, ShippedFile[]>();
  /** What each file was read as, so that a second name for it adds nothing twice. */
  readonly #taken = new Map<string, Set<string>>();

  constructor(candidates: readonly Candidate[], options: CollectOptions) {
    this.#candidates = candidates;
    this.#options = options;
    this.#layout = new Layout(candidates);
    this.#references = new References(candidates, options.findSkipped ?? ((): undefined => undefined));
    this.#reader = new Reader(options.maxBytes, this.#draft.unread);
  }

  run(): Surface {
    for (const candidate of this.#candidates) this.#noteOwner(candidate);
    for (const candidate of this.#candidates) this.#readLoaded(candidate);
    // A map's iterator sees the entries added meanwhile, so a chain of references is followed to its end.
    for (const [candidate, use] of this.#uses) this.#readNamed(candidate, use);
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
    if (skill === undefined || content === undefined) return;
    if (CACHE.test(path.slice(skill.length))) this.#draft.runnable.push({ path, content });
    else this.#filesOf(skill).push({ path: path.slice(skill.length), content });
    this.#pinned.add(path);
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

  #use(file: Candidate, use: Use): void {
    const known = this.#uses.get(file);
    this.#uses.set(
      file,
      known ? { ...use, ...known, runAs: known.runAs ?? use.runAs, byServer: known.byServer && use.byServer } : use,
    );
  }

  /** Reads a file that a loaded one names, and notes the scripts that it names in turn. */
  #readNamed(candidate: Candidate, { place, runAs, byServer }: Use): void {
    const { path } = candidate;
    const suits = place?.endsWith(".json") ? syntaxOf(candidate.place) === "json" : isMarkdown(candidate.place);
    if (place && suits) this.#readLoaded({ ...candidate, place: place.replace("*", baseName(path)) });
    if (!runAs && (place || this.#taken.has(candidate.identity))) return;
    const [commands, code] = [this.#draft.commands.length, this.#draft.code.length];
    this.#readOther(candidate, true);
    const ownCode = this.#draft.code.slice(code).filter(({ origin }) => origin === "script");
    const ownCommands = this.#draft.commands.slice(commands).filter(({ origin }) => origin === "script");
    // A server's sources are many, and change with the project that holds them.
    const followed = byServer || this.#layout.isInstalled(path) ? [] : ownCode;
    for (const { value } of [...ownCommands, ...followed]) {
      for (const { file, runAs: language } of this.#references.namedIn(value, path)) {
        if (language || languageOfPath(file.path)) this.#use(file, { runAs: language, byServer });
      }
    }
    for (const { value } of followed) for (const file of this.#references.importedBy(value, path)) this.#use(file, {});
  }

  /** Keeps a file that can be run for the lock. */
  #noteRunnable(candidate: Candidate): void {
    const content = this.#pinned.has(candidate.path) ? undefined : this.#reader.content(candidate);
    if (content !== undefined) this.#draft.runnable.push({ path: candidate.path, content });
    this.#pinned.add(candidate.path);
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
    const use = this.#uses.get(candidate);
    const isForAgent = (use !== undefined && !use.byServer) || this.#layout.isShippedToAgent(candidate);
    const isLookedInto = isForAgent && (use !== undefined || this.#pinned.has(path) || MAY_BE_COMPILED.test(path));
    const content = isLookedInto && !this.#layout.isInstalled(path) ? this.#reader.content(candidate) : undefined;
    if (isCompiled(path, content)) {
      this.#reader.giveUp(
        candidate,
        "it is compiled code, which cannot be reviewed; delete it, or ignore it if you trust it",
        { isCompiled: true },
      );
      this.#noteRunnable(candidate);
      return;
    }
    const hasShebang = content instanceof Uint8Array && content[0] === 0x23 && content[1] === 0x21;
    const isKnownText =
      isMarkdown(place) || languageOfPath(place) !== undefined || use?.runAs !== undefined || hasShebang;
    const source = this.#reader.text(candidate, (shipped && isKnownText) || isToolList(place));
    if (!source) return;
    const syntax = use?.runAs ? undefined : syntaxOf(place);
    const { fault, ...read }: DataFile = syntax
      ? readData(source, syntax, { ...candidate, shipped }, this.#draft)
      : this.#readText(source, candidate, shipped, isForAgent);
    if (fault) this.#reader.giveUp(candidate, fault);
    if (read.kind === "script" && isForAgent) this.#noteRunnable(candidate);
    const isReference = read.kind === "other" && shipped && this.#layout.skillOf(path) !== undefined;
    this.#draft.files.push({ source, ...read, kind: isReference ? "reference" : read.kind });
  }

  #readText(source: Source, candidate: Candidate, shipped: boolean, isForAgent: boolean): Omit<ScannedFile, "source"> {
    const { path, place } = candidate;
    const whole = verbatim(source);
    const own = languageOfPath(place) ?? languageOfShebang(source.content);
    const language =
      this.#uses.get(candidate)?.runAs ?? own ?? (isForAgent && NO_ENDING.test(place) ? "shell" : undefined);
    // One file may be valid in two languages, and be run as either.
    if (own && own !== language) addCode(whole, own, "script", path, this.#draft);
    if (language && isMarkdown(place)) addPrompt({ ...whole, role: "reference", subject: path }, this.#draft);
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
