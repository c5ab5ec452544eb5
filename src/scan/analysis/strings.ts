import type { CodeOrigin, ScannedFile } from "../../surface/surface.ts";
import { type Text, verbatim } from "../../surface/text.ts";
import { visit } from "../../surface/tree.ts";
import { remembered } from "../../text/lookup.ts";

/** Keys under which a config lists what it keeps out. */
const REFUSES =
  /^(?:deny|ask|blocked|disallowed|exclude|denied|forbidden|always_?deny|never_?allow|soft_deny|hard_deny)/i;
const ORIGINS: Readonly<Record<ScannedFile["kind"], CodeOrigin>> = {
  config: "setting",
  tools: "server",
  manifest: "server",
  instructions: "snippet",
  script: "script",
  reference: "snippet",
  other: "unused",
};

type Strings = readonly (readonly [Text, CodeOrigin])[];

/** A parsed config's or tool list's strings, decoded, but for its deny lists. Any other file as one text. */
export const stringsIn = remembered(({ root, kind, source }: ScannedFile): Strings => {
  if (!root || (kind !== "config" && kind !== "tools")) return [[verbatim(source), ORIGINS[kind]]];
  const found: [Text, CodeOrigin][] = [];
  visit(root, (node, path, key) => {
    if (node.kind !== "string" || (kind === "config" && !key && REFUSES.test(path.at(-2) ?? ""))) return;
    const isProse =
      kind === "config"
        ? key?.value === "description"
        : /^(?:examples?|description)$/.test(key?.value ?? path.at(-2) ?? "");
    found.push([node, isProse ? "snippet" : ORIGINS[kind]]);
  });
  return found;
});

/** The strings of every file that `hint` matches. It is a quick test for what a rule then searches for in full. */
export const stringsMatching = (files: readonly ScannedFile[], hint: RegExp): Strings =>
  files.flatMap(stringsIn).filter(([text]) => hint.test(text.value));
