import type { CodeOrigin, ShellCommand } from "../surface/surface.ts";
import { type Text, verbatim } from "../surface/text.ts";
import { itemsOf, type Node } from "../surface/tree.ts";

/** A string, a list of them, or the numbers and booleans that YAML makes of bare words. */
export const wordsOf = (node: Node | undefined): Text[] =>
  (node?.kind === "list" ? itemsOf(node) : node ? [node] : []).flatMap((word) => {
    if (word.kind === "string") return [word];
    return word.kind === "scalar" && word.value !== null
      ? [verbatim(word.span.source, word.span.start, word.span.end)]
      : [];
  });

const quoted = (word: string): string => (/^[\w@%+=:,./~-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A first word that is a whole command line stays unquoted: some hosts hand it to a shell. */
export function commandOf(words: readonly Text[], origin: CodeOrigin, subject: string): ShellCommand[] {
  // Windows needs `cmd /c` before `npx`, and what follows reads as it would in any shell.
  const isWrapped = /^cmd(?:\.exe)?$/i.test(words[0]?.value ?? "") && /^\/[ck]$/i.test(words[1]?.value ?? "");
  const [first, ...rest] = words.slice(isWrapped ? 2 : 0);
  if (!first) return [];
  if (rest.length === 0) return [{ ...first, origin, subject }];
  const isPath = /^(?:[A-Za-z]:)?[\\/][^|;&]*$/.test(first.value) && !first.value.includes(" -");
  const value = [isPath ? quoted(first.value) : first.value, ...rest.map((word) => quoted(word.value))].join(" ");
  return [{ value, span: first.span, origin, subject, words }];
}
