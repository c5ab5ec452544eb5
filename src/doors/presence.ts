import fs from "node:fs";
import path from "node:path";
import { stateFolder } from "../config/locations.ts";

/** A proxy that is running now. The record lies in the state folder, which no agent may touch. */
export interface Presence {
  readonly version: 1;
  readonly name: string;
  readonly folder: string;
}

const BEAT_MS = 20_000;
const MISSED_BEATS = 3;

const presenceFolder = (): string => path.join(stateFolder(), "proxies");

/** Tells the hook, until this process ends, that it need not ask about this server's calls too. */
export function announceProxy(name: string, folder: string): void {
  const file = path.join(presenceFolder(), String(process.pid));
  const beat = (): void => {
    try {
      fs.mkdirSync(presenceFolder(), { recursive: true, mode: 0o700 });
      fs.writeFileSync(file, JSON.stringify({ version: 1, name, folder } satisfies Presence));
    } catch {
      // With no record, the hook judges these calls as well.
    }
  };
  beat();
  setInterval(beat, BEAT_MS).unref();
  process.once("exit", () => fs.rmSync(file, { force: true }));
}

export function liveProxies(): Presence[] {
  const pids = fs.existsSync(presenceFolder()) ? fs.readdirSync(presenceFolder()) : [];
  return pids.flatMap((pid) => {
    const file = path.join(presenceFolder(), pid);
    try {
      process.kill(Number(pid), 0);
      // A killed proxy leaves its record, and its process id is given out again.
      if (Date.now() - fs.statSync(file).mtimeMs > BEAT_MS * MISSED_BEATS) return [];
      const presence = JSON.parse(fs.readFileSync(file, "utf8")) as Presence;
      return presence.version === 1 ? [presence] : [];
    } catch {
      return [];
    }
  });
}
