import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { allMatch, type Stamp, type Stamps } from "./stamps.ts";

/** Below this, looking at every path takes too little time to matter. */
const FEWEST_PATHS = 1_000;
/** Watches are a limited resource, which the person's editor needs too. */
const MOST_FOLDERS = 8_000;
/** The `statfs` types on which every write passes through this kernel: ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, overlay. */
const LOCAL_DISKS = new Set([0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630]);

/** One count for all projects: they share the kernel's queue, and a flood from one can push another's events out. */
let events = 0;
const noteEvent = (): void => void events++;

/**
 * Saves reading the status of every file in a large project, as long as no file system event arrives. Only Linux queues
 * the event before the write returns, so it is used only there. After any event, every status is read again.
 */
export class Watcher {
  readonly #watches = new Map<Stamp, fs.FSWatcher>();
  #verified: { stamps: Stamps; events: number; unwatched: [string, Stamp | null][] } | undefined;

  /** Whether nothing has happened since every path was last found to be as its stamp says. */
  async isQuiet(stamps: Stamps): Promise<boolean> {
    if (this.#verified?.stamps !== stamps) return false;
    // Two turns of the event loop have a whole round of polling between them.
    await setImmediate();
    await setImmediate();
    return this.#verified?.events === events && allMatch(this.#verified.unwatched);
  }

  /** Whether every path is still as its stamp says. */
  async unchanged(stamps: Stamps): Promise<boolean> {
    if (await this.isQuiet(stamps)) return true;
    const watching = this.#watch(stamps);
    if (!allMatch(stamps)) return false;
    if (watching) {
      const unwatched = [...stamps].filter(([, stamp]) => !stamp || stamp.watch === "poll");
      this.#verified = { stamps, events, unwatched };
    }
    return true;
  }

  close(): void {
    for (const watch of this.#watches.values()) watch.close();
    this.#watches.clear();
    this.#verified = undefined;
  }

  /** A folder that changed has a new stamp and is watched anew, since it may be another under the same name. */
  #watch(stamps: Stamps): boolean {
    this.#verified = undefined;
    if (process.platform !== "linux" || stamps.size < FEWEST_PATHS) return false;
    const folders = new Map<Stamp, string>();
    for (const [folder, stamp] of stamps) if (stamp?.watch === "self") folders.set(stamp, folder);
    if (folders.size > MOST_FOLDERS) return false;
    for (const [stamp, watch] of this.#watches) if (!folders.has(stamp) && this.#watches.delete(stamp)) watch.close();
    try {
      for (const [stamp, folder] of folders) {
        if (this.#watches.has(stamp)) continue;
        if (!LOCAL_DISKS.has(fs.statfsSync(folder).type)) return false;
        this.#watches.set(stamp, fs.watch(folder, { persistent: false }, noteEvent).on("error", noteEvent));
      }
      return true;
    } catch {
      this.close();
      return false;
    }
  }
}
