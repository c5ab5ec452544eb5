// Writes dist/cedar.js, which the source imports as `#cedar`. Cedar's own loader reads its WebAssembly from a file beside
// itself, and a user's bundler would leave that file behind. This module carries it along.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { gzipSync } from "node:zlib";

const LOADER = /^const wasmPath = .*\n.*\n.*\nlet wasm = new WebAssembly\.Instance\(.*$/m;

export default function embedCedar() {
  const entry = createRequire(import.meta.url).resolve("@cedar-policy/cedar-wasm/nodejs");
  const bindings = fs.readFileSync(entry, "utf8");
  if (!LOADER.test(bindings)) throw new Error("Cedar's loader has changed; update scripts/embed-cedar.mjs");
  const wasm = gzipSync(fs.readFileSync(path.join(path.dirname(entry), "cedar_wasm_bg.wasm")), { level: 3 });
  const source = `/*! Cedar: Copyright Cedar Contributors, Apache-2.0, from @cedar-policy/cedar-wasm */
export const PACKED_WASM = "${wasm.toString("base64")}";
export function bindCedar(instantiate) {
const exports = {};
${bindings.replace(LOADER, "const wasm = instantiate(__wbg_get_imports());")}
return exports;
}
`;
  const target = new URL("../dist/cedar.js", import.meta.url);
  fs.mkdirSync(new URL(".", target), { recursive: true });
  fs.writeFileSync(target, source);
}
