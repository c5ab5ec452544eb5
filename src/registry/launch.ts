import { withHome } from "../config/locations.ts";
import { matchesWildcard } from "../text/search.ts";

/** How a server is reached: a program with its arguments, or an address. */
export interface Target {
  readonly argv?: readonly string[];
  readonly url?: string;
}

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` and the like, which a host fills in. */
export const VARIABLE = /\$\{[^${}]*\}/g;

const TOOLFENCE = /(?:^|[/\\])toolfence(?:@[\w.^~-]+|\.c?js|\.cmd|\.exe)?$/;

/** The server itself, where a config starts it through `toolfence proxy`. */
export function behindProxy(target: Target): Target {
  const argv = target.argv ?? [];
  const proxy = argv.findIndex((word, index) => word === "proxy" && TOOLFENCE.test(argv[index - 1] ?? ""));
  if (proxy < 0) return target;
  const dashes = argv.indexOf("--", proxy);
  if (dashes >= 0) return { argv: argv.slice(dashes + 1) };
  const words = argv.slice(proxy).flatMap((word) => (word.startsWith("--url=") ? ["--url", word.slice(6)] : word));
  return words.includes("--url") ? { url: words[words.indexOf("--url") + 1] } : target;
}

/** Those, and other hosts' spellings: `${{ secrets.NAME }}`, `{env:NAME}`, `{file:PATH}` and `$NAME`. */
const FILLED_IN = /\$\{\{[^{}]*\}\}|\$\{[^${}]*\}|\{(?:env|file):[^{}]*\}|\$[A-Z_][A-Z\d_]*/;

/** Whether a host could have made `actual` from `written` by filling in its variables. */
export const fills = (written: string, actual: string): boolean =>
  [written, withHome(written)].some((form) => matchesWildcard(form.split(FILLED_IN), actual));
