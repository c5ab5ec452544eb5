import fs from "node:fs";
import os from "node:os";
import { codeOf } from "../text/failure.ts";

/** Process ids mean something only within one boot of one machine, and one container on it. */
function processSpace(): string {
  try {
    return `${fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}${fs.readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return os.hostname();
  }
}

const SPACE = `${processSpace()} `;
export const THIS_WRITER = `${SPACE}${process.pid}`;

/** True only when it is certain. A writer elsewhere is known to be dead when its lease runs out. */
export function hasEnded(writer: string): boolean {
  if (!writer.startsWith(SPACE)) return false;
  try {
    process.kill(Number(writer.slice(SPACE.length)), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
