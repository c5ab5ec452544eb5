import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { stateFault } from "../config/locations.ts";
import { Failure } from "../text/failure.ts";
import type { UndoLog } from "./edit/document.ts";
import { readFile, writeFile } from "./files.ts";

const entrySchema = z.object({
  traces: z.record(z.string(), z.string().nullable()),
  /** Whether `init` made the file, and the outermost folder that it made for it. */
  created: z.boolean().optional(),
  folder: z.string().optional(),
});

const schema = z.object({
  version: z.literal(1),
  /** Each host file that was changed. */
  files: z.record(z.string(), entrySchema),
  /** Set while the config is as `init` alone has written it. */
  config: z.object({ digest: z.string(), folder: z.string().optional() }).optional(),
  /** Repositories that release 0.1.0 put into the scope of all projects. The next `init` moves them. */
  names: z.array(z.string()),
});

/** What `init` has done, for `uninstall`. It holds no copy of any file, so none of their secrets. */
export type Journal = z.infer<typeof schema>;
export type JournalEntry = z.infer<typeof entrySchema>;

export const undoLogOf = (entry: JournalEntry | undefined): UndoLog => new Map(Object.entries(entry?.traces ?? {}));

const fileIn = (state: string): string => path.join(state, "install.json");

function requireFolder(state: string): void {
  try {
    fs.mkdirSync(state, { recursive: true, mode: 0o700 });
    fs.accessSync(state, fs.constants.W_OK);
  } catch (error) {
    throw stateFault(error);
  }
}

export function readJournal(state: string): Journal {
  try {
    const { content } = readFile(fileIn(state));
    return content === undefined ? { version: 1, files: {}, names: [] } : schema.parse(JSON.parse(content));
  } catch {
    // The fault may be the folder's, and then deleting the journal is bad advice.
    requireFolder(state);
    throw new Failure(
      `${fileIn(state)} is damaged or from a newer Toolfence. If you delete it, uninstall still works, but finds a project's files only when it is run there.`,
    );
  }
}

export function writeJournal(state: string, journal: Journal): void {
  requireFolder(state);
  writeFile(readFile(fileIn(state)), `${JSON.stringify(journal, null, 2)}\n`);
}

export const removeJournal = (state: string): void => fs.rmSync(fileIn(state), { force: true });
