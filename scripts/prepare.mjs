// Builds the package for `npm pack` and for an install from git.
import fs from "node:fs";
import path from "node:path";

// To build a git dependency, npm runs itself in a temporary clone. Under `-g` that inner run links the clone into the
// global folder, where the outer run is about to unpack, and the link dangles once the clone is deleted. So the link is
// undone here. `bundleDependencies` makes the outer run wait for this before it unpacks our dependencies there.
const { _PACOTE_NO_PREPARE_: forGitInstall, npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
if (forGitInstall && global === "true" && prefix) {
  const slot = path.join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "toolfence");
  const linked = fs.lstatSync(slot, { throwIfNoEntry: false })?.isSymbolicLink();
  if (linked && fs.realpathSync(slot) === fs.realpathSync(".")) {
    fs.unlinkSync(slot);
    fs.mkdirSync(slot);
  }
}

await import("./ready.mjs");
await import("./declarations.mjs");
