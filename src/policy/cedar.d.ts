// The types of `#cedar`, which scripts/embed-cedar.mjs writes.
import type * as Cedar from "@cedar-policy/cedar-wasm/nodejs";

/** Gzipped, in base64. */
export const PACKED_WASM: string;

/** Cedar's functions, bound to the WebAssembly exports that `instantiate` makes from the given imports. */
export function bindCedar(instantiate: (imports: object) => object): typeof Cedar;
