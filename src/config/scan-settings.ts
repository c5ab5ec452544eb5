import fs from "node:fs";
import path from "node:path";
import { Failure } from "../text/failure.ts";
import { CONFIG_NAME } from "./locations.ts";
import type { ScanTable } from "./scan-table.ts";
import type { Settings } from "./schema.ts";

export const BASELINE_NAME = "toolfence.baseline.json";
const TOOLWARD_BASELINE = ".toolward-baseline.json";
const TOOLWARD_CONFIGS = ["toolward.config.json", ".toolwardrc", ".toolwardrc.json"];

export interface ScanSettings extends ScanTable {
  /** The file that they came from, if any. */
  readonly file?: string;
  /** That file's `[tools]` table, whose effects the lock records. */
  readonly tools?: Settings["tools"];
}

const present = (folder: string, names: readonly string[]): string[] =>
  names.map((name) => path.resolve(folder, name)).filter((file) => fs.existsSync(file));

export const scanConfigsIn = (folder: string): string[] => present(folder, [CONFIG_NAME, ...TOOLWARD_CONFIGS]);

/** Toolfence's file, or else the one that Toolward, an earlier scanner, used. */
export const baselineIn = (folder: string): string | undefined =>
  present(folder, [BASELINE_NAME, TOOLWARD_BASELINE])[0];

async function read(file: string): Promise<Pick<Settings, "scan" | "tools">> {
  if (/\.toml$/i.test(file)) return (await import("./config.ts")).readSettings(file);
  return { scan: (await import("./scan-formats.ts")).readToolwardConfig(file) };
}

/** The file that was named, or the working folder's. Never a scanned folder's: it must not choose its own rules. */
export async function loadScanSettings(named?: string): Promise<ScanSettings> {
  if (named !== undefined && !fs.existsSync(named)) throw new Failure(`cannot read ${named}: there is no such file`);
  let tools: Settings["tools"];
  // Toolward's file still counts beside a `toolfence.toml` that has no `[scan]` table.
  for (const file of named === undefined ? scanConfigsIn(".") : [path.resolve(named)]) {
    const { scan, ...rest } = await read(file);
    tools ??= rest.tools;
    if (scan)
      return { ...scan, file, tools, baseline: scan.baseline && path.resolve(path.dirname(file), scan.baseline) };
  }
  return { tools };
}
