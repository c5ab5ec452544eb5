import { createRequire } from "node:module";
import type * as Cedar from "@cedar-policy/cedar-wasm/nodejs";

export type Engine = typeof Cedar;

const require = createRequire(import.meta.url);
const PACKAGE = "@cedar-policy/cedar-wasm/nodejs";

let loaded: { readonly cedar: Engine; readonly preparsed: Set<string> } | undefined;

/**
 * Runs `work` on Cedar, which is loaded on first use. `preparsed` names the policy sets that this instance holds.
 * A throw inside WebAssembly leaves its memory damaged, so the instance is then thrown away.
 */
export function withCedar<T>(work: (cedar: Engine, preparsed: Set<string>) => T): T {
  loaded ??= { cedar: require(PACKAGE) as Engine, preparsed: new Set() };
  try {
    return work(loaded.cedar, loaded.preparsed);
  } catch (error) {
    loaded = undefined;
    delete require.cache[require.resolve(PACKAGE)];
    throw error;
  }
}

export const describeError = ({ message, help, sourceLocations }: Cedar.DetailedError): string =>
  [message.replace(/^for policy `.*?`, /, ""), sourceLocations?.[0]?.label, help].filter(Boolean).join("; ");
