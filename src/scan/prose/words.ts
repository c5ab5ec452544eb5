/** The words of an identifier or a path. */
export const partsOf = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}']+/gu) ?? [];

/** Words that the rules below would take for "not", "emb" and "them". */
const IRREGULAR = new Map(
  ["note notes noted noting", "embed embeds embedded embedding", "theme themes"]
    .map((forms) => forms.split(" "))
    .flatMap((forms) => forms.map((form) => [form, forms[0]] as const)),
);

const INFLECTABLE = /[sdge]$/;

/** One key for the forms of an English word. It need not be a word itself. */
export function stem(word: string): string {
  if (word.length <= 3 || !INFLECTABLE.test(word)) return word;
  const irregular = IRREGULAR.get(word);
  if (irregular) return irregular;
  if (word.includes("ie") && /..ie[sd]?$/.test(word)) return `${word.slice(0, word.lastIndexOf("ie"))}y`;
  const singular = /[^su']s$/.test(word) ? word.slice(0, -1) : word;
  const ending = singular.endsWith("ing") ? 3 : singular.endsWith("ed") && !singular.endsWith("eed") ? 2 : 0;
  const bare = singular.slice(0, singular.length - ending);
  if (ending === 0 || !/[aeiouy]/.test(bare))
    return singular.length > 3 && singular.endsWith("e") ? singular.slice(0, -1) : singular;
  if (bare.length === 2 && bare !== "do") return `${bare}e`;
  return /([bgmnprt])\1$/.test(bare) ? bare.slice(0, -1) : bare;
}

export const isInflected = (word: string): boolean =>
  /(?:[^su]s|[^e]ed|ing)$|^(?:sent|told|kept|shown|written)$/.test(word) && !/^(?:embed|shred|bring)$/.test(word);
