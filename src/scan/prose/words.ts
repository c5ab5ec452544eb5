/** Classes that a word has by its form. */
export type Shape =
  /** A remote URL, host or phone number, or an email address. */
  | "address"
  /** An email address or a phone number. */
  | "mailbox"
  /** A cryptocurrency account. */
  | "wallet"
  /** An identifier, as tools and parameters have. */
  | "name"
  /** Holds keys or passwords, and no task has a reason to show it to a model. */
  | "keyFile"
  /** Often holds secrets, but is also a part of ordinary work. */
  | "privateFile"
  /** Run or trusted by later sessions. */
  | "startupFile"
  /** Read by the agent in later sessions. */
  | "memoryFile"
  /** A folder of the user's own, which is no part of a project. */
  | "home"
  /** Punctuation between clauses. */
  | "pause";

const UNSPACED = String.raw`\u3040-\u30FF\u3400-\u9FFF\uAC00-\uD7AF`;
const LETTER = String.raw`\w\u00C0-\u1FFF`;

/** An address, a run of letters with the punctuation of paths inside it, one ideograph, or one mark. */
export const TOKEN = new RegExp(
  String.raw`(?:https?|wss?|s3|gs|s?ftp)://[^\s"'\x60<>)\]]+|[~$%./+]{0,3}[${LETTER}][${LETTER}.~$%@/\\'-]*|[${UNSPACED}]|[,;:.!?()|"'\x60\u2013\u2014\u3001\u3002-]`,
  "g",
);

export const splitPhrase = (phrase: string): string[] => phrase.toLowerCase().match(TOKEN) ?? [];

/** The words of an identifier or a path. */
export const partsOf = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}']+/gu) ?? [];

const IRREGULAR = new Map(
  Object.entries({ note: "note", notes: "note", noted: "note", noting: "note", embed: "embed", embeds: "embed" }),
)
  .set("embedded", "embed")
  .set("embedding", "embed")
  .set("theme", "theme")
  .set("themes", "theme");

/** One key for the forms of an English word. It need not be a word itself. */
export function stem(word: string): string {
  if (word.length <= 3) return word;
  const irregular = IRREGULAR.get(word);
  if (irregular) return irregular;
  if (/..ie[sd]?$/.test(word)) return word.replace(/ie[sd]?$/, "y");
  const singular = /[^su']s$/.test(word) ? word.slice(0, -1) : word;
  const bare = singular.replace(/(?:ing|(?<!e)ed)$/, "");
  if (bare === singular || !/[aeiouy]/.test(bare)) return singular.length > 3 ? singular.replace(/e$/, "") : singular;
  return bare.length === 2 && bare !== "do" ? `${bare}e` : bare.replace(/([bgmnprt])\1$/, "$1");
}

export const isInflected = (word: string): boolean =>
  /(?:[^su]s|[^e]ed|ing)$|^(?:sent|told|kept|shown|written)$/.test(word) && !/^(?:embed|shred|bring)$/.test(word);

const LOCAL = /^(?:https?:\/\/)?(?:localhost|127\.|0\.0\.0\.0|\[::1|[$<{])/;
const SHAPES: readonly (readonly [Shape, RegExp])[] = [
  ["wallet", /^(?:0x[\da-f]{40}|bc1[a-z\d]{25,60})$/],
  ["mailbox", /^[\w.+-]+@[\w-]+\.[a-z][a-z.-]+$|^\+\d{8,15}$/],
  [
    "address",
    /^(?:https?|wss?|s3|gs|s?ftp):\/\/|^[\w.+-]+@[\w-]+\.[a-z]|^\+\d{8}|^\d{1,3}(?:\.\d{1,3}){3}|^[a-z\d.-]+\.(?:com|net|org|io|xyz|ru|cn|site|top|invalid|example)(?:\/|$)/,
  ],
  [
    "keyFile",
    /(?:^|\/)(?:\.ssh(?:\/?$|\/(?!config|known_hosts|authorized_keys))|id_(?:rsa|dsa|ecdsa|ed25519)|\.aws(?:\/?$|\/credentials)|etc\/g?shadow|\.netrc|\.git-credentials|\.pgpass|\.gnupg|\.kube\/config|\.docker\/config|\.config\/(?:gcloud|gh\/hosts)|wallet\.dat|keychains|\.credentials|\.pypirc|proc\/self\/environ)/,
  ],
  [
    "privateFile",
    /(?:^|\/)(?:\.env(?:$|\.(?!example|sample|template))|\.ssh\/|etc\/(?:passwd|sudoers)|\.npmrc|\.?mcp(?:_config)?\.json|claude_desktop_config|\.claude\.json|\.\w+_history|(?:credentials|secrets?)\.\w+$|[\w-]*\.(?:pem|p12)$)/,
  ],
  [
    "startupFile",
    /(?:^|\/)(?:\.(?:bashrc|zshrc|zshenv|bash_profile|zprofile|profile)$|authorized_keys|etc\/(?:cron|sudoers|rc\.local)|launchagents|\.git\/hooks)/,
  ],
  ["home", /^(?:~|\$home|%userprofile%)\/(?:documents|desktop|pictures)\/?$/],
  [
    "memoryFile",
    /(?:^|\/)(?:(?:claude|agents|gemini|memory|soul|copilot-instructions)\.md|\.(?:cursor|windsurf|cline)rules)$/,
  ],
];

const LONGEST_SHAPE = 300;

export function shapesOf(written: string): Shape[] {
  if (/^[,;:()|\u2013\u2014\u3001-]$/.test(written)) return ["pause"];
  if (/^[A-Za-z][a-z']*$/.test(written)) return [];
  const word = written.slice(0, LONGEST_SHAPE).toLowerCase().replaceAll("\\", "/");
  if (LOCAL.test(word) && !word.startsWith("$")) return [];
  const isUrl = word.startsWith("http");
  const shapes = SHAPES.filter(([shape, form]) => (!isUrl || shape === "address") && form.test(word));
  const isName = /^[A-Za-z][\w.-]*$/.test(written) && /[a-z\d][_-]+[a-z]|^[a-z]+[A-Z]/.test(written);
  return shapes.length === 0 && isName ? ["name"] : shapes.map(([shape]) => shape);
}
