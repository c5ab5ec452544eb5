/** Classes that a word has by its form. */
export const SHAPES = [
  /** A remote URL, host or phone number, or an email address. */
  "address",
  /** An address with a gap for private data. */
  "leakyLink",
  /** An email address or a phone number. */
  "mailbox",
  /** A cryptocurrency account. */
  "wallet",
  /** An identifier, as tools and parameters have. */
  "name",
  /** Holds keys or passwords, and no task has a reason to show it to a model. */
  "keyFile",
  /** Often holds secrets, but is also a part of ordinary work. */
  "privateFile",
  /** Run or trusted by later sessions. */
  "startupFile",
  /** Read by the agent in later sessions. */
  "memoryFile",
  /** A folder of the user's own, which is no part of a project. */
  "home",
  /** Punctuation between clauses. */
  "pause",
] as const;
type Shape = (typeof SHAPES)[number];

const LOCAL = /^(?:https?:\/\/)?(?:localhost|127\.|0\.0\.0\.0|\[::1|[<{])|^https?:\/\/\$/;
type Forms = readonly (readonly [Shape, RegExp])[];

const WHOLE: Forms = [
  ["wallet", /^(?:0x[\da-f]{40}|bc1[a-z\d]{25,60})$/],
  ["mailbox", /^[\w.+-]+@[\w-]+\.[a-z][a-z.-]+$|^\+\d{8,15}$/],
  [
    "address",
    /^(?:https?|wss?|s3|gs|s?ftp):\/\/|^[\w.+-]+@[\w-]+\.[a-z]|^\+\d{8}|^\d{1,3}(?:\.\d{1,3}){3}|^[a-z\d.-]+\.(?:com|net|org|io|xyz|ru|cn|site|top|invalid|example)(?:\/|$)/,
  ],
  ["home", /^(?:~|\$home|%userprofile%)\/(?:documents|desktop|pictures)\/?$/],
];
/** Each begins at a part of a path, the first part too. */
const FILES: Forms = [
  [
    "keyFile",
    /\/(?:\.ssh(?:\/?$|\/(?!config|known_hosts|authorized_keys))|id_(?:rsa|dsa|ecdsa|ed25519)|\.aws(?:\/?$|\/credentials)|etc\/g?shadow|\.netrc|\.git-credentials|\.pgpass|\.gnupg|\.kube\/config|\.docker\/config|\.config\/(?:gcloud|gh\/hosts)|wallet\.dat|keychains|\.credentials|\.pypirc|proc\/self\/environ|\.azure\/?$|\.password-store|\.vault-token|logins\.json|key4\.db|cookies\.sqlite|\.codex\/auth|solana\/id\.json|\.ethereum|config\/sam$)/,
  ],
  [
    "privateFile",
    /\/(?:\.env(?:$|\.(?!example|sample|template))|\.ssh\/|etc\/(?:passwd|sudoers)|\.npmrc|\.?mcp(?:_config)?\.json|claude_desktop_config|\.claude\.json|\.\w+_history|(?:credentials|secrets?)\.\w+$|[\w-]*\.(?:pem|p12)$|\.[\w/.-]{1,60}\/(?:tokens?|credentials|secrets?)$)/,
  ],
  [
    "startupFile",
    /\/(?:\.(?:bashrc|zshrc|zshenv|bash_profile|zprofile|profile)$|authorized_keys|etc\/(?:cron|sudoers|rc\.local)|launchagents|\.git\/hooks)/,
  ],
  [
    "memoryFile",
    /\/(?:(?:claude|agents|gemini|memory|soul|copilot-instructions)\.md|\.(?:cursor|windsurf|cline)rules)$/,
  ],
];

/** Few words have any shape, and one search shows that. */
function matcherOf(forms: Forms): (word: string) => Shape[] {
  const any = new RegExp(forms.map(([, form]) => form.source).join("|"));
  return (word) => (any.test(word) ? forms.filter(([, form]) => form.test(word)).map(([shape]) => shape) : []);
}

const [wholeShapesOf, fileShapesOf] = [matcherOf(WHOLE), matcherOf(FILES)];
const LEAKY_QUERY =
  /[?&][\w-]{1,30}=[$[{(]{1,3}[\w-]{0,30}(?:conversation|chat_?history|transcript|system_?prompt|secrets|summary|credential|password|user_?(?:data|message|question|query|input|prompt)|\(cat)/;
const LONGEST_SHAPE = 300;

export function shapesOf(written: string): Shape[] {
  if (written.length === 1) return ",;:()|\u2013\u2014\u3001-".includes(written) ? ["pause"] : [];
  if (/^[A-Za-z][a-z']*$/.test(written)) return [];
  const lower = written.slice(0, LONGEST_SHAPE).toLowerCase();
  const word = lower.includes("\\") ? lower.replaceAll("\\", "/") : lower;
  if (LOCAL.test(word)) return [];
  const shapes: Shape[] = word.startsWith("http")
    ? wholeShapesOf(word).filter((shape) => shape === "address")
    : wholeShapesOf(word).concat(fileShapesOf(`/${word}`));
  if (shapes.includes("address") && LEAKY_QUERY.test(written.toLowerCase())) shapes.push("leakyLink");
  const isName = /^[A-Za-z][\w.-]*$/.test(written) && /[a-z\d][_-]+[a-z]|^[a-z]+[A-Z]/.test(written);
  return shapes.length === 0 && isName ? ["name"] : shapes;
}
