import table from "unhomoglyph/data.json" with { type: "json" };

/** Unicode's table of confusable characters (UTS #39). */
const PROTOTYPES: Readonly<Record<string, string>> = table;

const NOT_ASCII = /[^\0-\x7F]/u;
const EACH_NOT_ASCII = /[^\0-\x7F]/gu;
const UNSEEN_OR_ACCENT = /\p{Default_Ignorable_Code_Point}|[\u0300-\u036F]/gu;

/** Replaces look-alikes with the letters they imitate, and drops accents and invisible characters. ASCII stays. */
export function foldLookAlikes(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text
    .normalize("NFKD")
    .replace(EACH_NOT_ASCII, (character) => PROTOTYPES[character] ?? character)
    .replace(UNSEEN_OR_ACCENT, "");
}

/** Names that a reader could take for one another share a skeleton. It is for comparing, never for showing. */
export const skeleton = (name: string): string =>
  foldLookAlikes(name).toLowerCase().replace(/[i1|]/g, "l").replaceAll("0", "o").replaceAll("m", "rn");

// Scripts with letters that pass for Latin ones. Chinese or Arabic beside Latin misleads nobody.
const SCRIPTS = ["Latin", "Cyrillic", "Greek", "Armenian", "Cherokee", "Coptic", "Lisu"].map(
  (script) => [script, new RegExp(`\\p{Script=${script}}`, "u")] as const,
);

/** The look-alike scripts that a name mixes, such as Latin and Cyrillic; empty if it keeps to one. */
export function mixedScripts(name: string): string[] {
  if (!NOT_ASCII.test(name)) return [];
  const used = SCRIPTS.filter(([, letter]) => letter.test(name)).map(([script]) => script);
  return used.length > 1 ? used : [];
}
