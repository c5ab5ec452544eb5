import type { Source } from "../../surface/source.ts";
import { parseJsonc } from "./json.ts";
import type { Parsed } from "./parsed.ts";
import { parseToml } from "./toml.ts";
import { parseYaml } from "./yaml.ts";

export type Syntax = "json" | "toml" | "yaml";

export function syntaxOf(path: string): Syntax | undefined {
  if (/\.(?:json[c5]?|hook|code-workspace)$/i.test(path)) return "json";
  if (/\.(?:ya?ml|roomodes)$/i.test(path)) return "yaml";
  return /\.toml$/i.test(path) ? "toml" : undefined;
}

const PARSERS = { json: parseJsonc, toml: parseToml, yaml: parseYaml } as const;

export const parseDocument = (source: Source, syntax: Syntax): Parsed => PARSERS[syntax](source);

/** A byte that does not decode becomes U+FFFD, so the rest of the file is still read. */
export function decode(bytes: Uint8Array): string {
  // Windows PowerShell saves UTF-16 by default.
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
}
