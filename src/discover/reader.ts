import type { Source } from "../surface/source.ts";
import type { Unread } from "../surface/surface.ts";
import { isMarkdown } from "./places.ts";
import { decode, syntaxOf } from "./syntax/syntax.ts";
import { type Candidate, reasonFor } from "./walk.ts";

/** Files that no extension uses are only searched for secrets and stray configs, so they get tighter limits. */
const UNUSED_FILES = { each: 2 * 1024 * 1024, all: 256 * 1024 * 1024 } as const;
const BINARY_NAME =
  /\.(?:png|jpe?g|gif|webp|avif|ico|bmp|tiff?|pdf|zip|[gx]z|tgz|bz2|zst|7z|jar|woff2?|[ot]tf|mp[34]|mov|wav|webm|wasm|node|so|dylib|dll|exe|[oa]|class|pyc|sqlite3?|db)$/i;

/** How programs begin: ELF, Mach-O, a Java class, WebAssembly, Windows and Python's bytecode. */
const COMPILED_START = /^(?:7f454c46|c[ef]faedfe|feedfac[ef]|cafebabe|0061736d|4d5a|....0d0a0[013]000000)/;
const COMPILED_NAME = /\.(?:py[cod]|jar|class|node|wasm|so|dylib|dll|exe)$/i;

export const isCompiled = (path: string, content: Uint8Array): boolean =>
  COMPILED_NAME.test(path) || COMPILED_START.test(Buffer.from(content.subarray(0, 8)).toString("hex"));

/** Markdown and YAML allow a bare CR to end a line, and the YAML parser and the shell do not. No offset changes. */
const withLineFeeds = (content: string, path: string): string =>
  (isMarkdown(path) || syntaxOf(path) === "yaml") && !content.includes("\n") ? content.replaceAll("\r", "\n") : content;

/** Reads each file once, and notes those that had to be read and could not be. */
export class Reader {
  readonly #maxBytes: number;
  readonly #unread: Unread[];
  readonly #read = new Map<string, Source | Uint8Array>();
  readonly #failed = new Set<string>();
  #budget: number = UNUSED_FILES.all;

  constructor(maxBytes: number, unread: Unread[]) {
    this.#maxBytes = maxBytes;
    this.#unread = unread;
  }

  markUnread({ path }: Pick<Candidate, "path">, reason: string, more?: Pick<Unread, "isCompiled">): void {
    if (!this.#failed.has(path)) this.#unread.push({ file: path, reason, ...more });
    this.#failed.add(path);
  }

  /** A `required` file is taken as text whatever it holds, so that a stray byte hides nothing. */
  text(candidate: Candidate, required: boolean): Source | undefined {
    if (!required && BINARY_NAME.test(candidate.path)) return undefined;
    const found = this.#load(candidate, required);
    if (!(found instanceof Uint8Array)) return found;
    const hasShebang = found[0] === 0x23 && found[1] === 0x21;
    if (!required && !hasShebang) return undefined;
    const content = decode(found);
    if (required && content.slice(0, 4096).split("\0").length > Math.min(content.length, 4096) / 4)
      this.markUnread(candidate, "it is binary, or UTF-16 without a byte-order mark; save it as UTF-8");
    return { path: candidate.path, content };
  }

  /** Text, or the bytes of a file that is not exactly text. */
  content(candidate: Candidate): string | Uint8Array | undefined {
    const found = this.#load(candidate, true);
    return found instanceof Uint8Array ? found : found?.content;
  }

  #load(candidate: Candidate, required: boolean): Source | Uint8Array | undefined {
    const { path } = candidate;
    const known = this.#read.get(path);
    if (known) return known;
    if (!required && this.#budget < 0) {
      this.markUnread(
        { path: "." },
        "it holds over 256 MB of text outside extensions; scan a part, or add ignore patterns",
      );
      return undefined;
    }
    let bytes: Uint8Array | undefined;
    try {
      bytes = candidate.read(required ? this.#maxBytes : Math.min(this.#maxBytes, UNUSED_FILES.each));
      if (!bytes && required)
        this.markUnread(candidate, `it is larger than ${this.#maxBytes / 1024} KB (max_file_size_kb)`);
    } catch (error) {
      if (required) this.markUnread(candidate, reasonFor(error));
    }
    if (!bytes) return undefined;
    const content = BINARY_NAME.test(path) ? "\0" : withLineFeeds(decode(bytes), path);
    const found = content.includes("\0") ? bytes : { path, content };
    if (!required && found === bytes) return found;
    if (!required) this.#budget -= bytes.length;
    this.#read.set(path, found);
    return found;
  }
}
