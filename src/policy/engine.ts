import { gunzipSync } from "node:zlib";
import type * as Cedar from "@cedar-policy/cedar-wasm/nodejs";
import { bindCedar, PACKED_WASM } from "#cedar";
import { Failure } from "../text/failure.ts";

export type Engine = typeof Cedar;

/** TypeScript declares this only along with the browser's types. */
declare const WebAssembly: {
  readonly Module: new (bytes: Uint8Array) => object;
  readonly Instance: new (module: object, imports: object) => { readonly exports: object };
};

let compiled: object | undefined;
let loaded: { readonly cedar: Engine; readonly preparsed: Set<string> } | undefined;

/**
 * In Node 20 and 22, V8 aborts the process if it deoptimises a function while that is in an inlined call to WebAssembly
 * which returns an object. It never inlines a call through a proxy.
 */
function instantiate(imports: object): object {
  compiled ??= new WebAssembly.Module(gunzipSync(Buffer.from(PACKED_WASM, "base64")));
  const members = Object.entries(new WebAssembly.Instance(compiled, imports).exports);
  return Object.fromEntries(
    members.map(([name, member]) => [name, typeof member === "function" ? new Proxy(member, {}) : member]),
  );
}

function start(): Engine {
  try {
    return bindCedar(instantiate);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Failure(
      "the policy engine cannot reserve its memory, so no call can be judged; lift `ulimit -v` where the agent starts, then run `toolfence daemon stop`",
    );
  }
}

/**
 * Runs `work` on Cedar, which is compiled on first use. `preparsed` names the policy sets that this instance holds.
 * A throw inside WebAssembly leaves its memory damaged, so the instance is then thrown away.
 */
export function withCedar<T>(work: (cedar: Engine, preparsed: Set<string>) => T): T {
  loaded ??= { cedar: start(), preparsed: new Set() };
  try {
    return work(loaded.cedar, loaded.preparsed);
  } catch (error) {
    loaded = undefined;
    throw error;
  }
}

export const describeError = ({ message, help, sourceLocations }: Cedar.DetailedError): string =>
  [message.replace(/^for policy `.*?`, /, ""), sourceLocations?.[0]?.label, help].filter(Boolean).join("; ");
