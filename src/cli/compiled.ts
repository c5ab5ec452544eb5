import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { Script } from "node:vm";
import { stateFolder } from "../config/locations.ts";

/** The cache only saves time, so one that cannot be read or written is no fault. */
function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * Runs a bundle, keeping its compiled code for the next start. The cache is code, so it lives in the state folder, which
 * no agent may touch.
 */
export function runCompiled(file: string): void {
  const { size, mtimeMs } = fs.statSync(file);
  const cache = path.join(stateFolder(), `${path.basename(file)}.v8`);
  const stamp = Buffer.from(`${JSON.stringify([file, size, mtimeMs, process.version])}\n`);
  const stored = quietly(() => fs.readFileSync(cache));
  const cachedData = stored?.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
  const source = `(function (require, module, exports, __filename) {${fs.readFileSync(file, "utf8")}\n})`;
  const script = new Script(source, { filename: file, cachedData });

  if (!cachedData || script.cachedDataRejected) {
    const save = (): void => {
      const draft = `${cache}.${process.pid}`;
      fs.writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]), { mode: 0o600 });
      fs.renameSync(draft, cache);
    };
    process.once("exit", () => quietly(save));
  }
  script.runInThisContext()(createRequire(file), {}, {}, file);
}
