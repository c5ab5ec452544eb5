import { createRequire } from "node:module";
import type * as Tldts from "tldts";

let tldts: typeof Tldts | undefined;

/** A host name's public suffix, domain and subdomain. The list of suffixes is large, so it is loaded on first use. */
export const parseHost: typeof Tldts.parse = (host, options) => {
  tldts ??= createRequire(import.meta.url)("tldts") as typeof Tldts;
  return tldts.parse(host, options);
};
