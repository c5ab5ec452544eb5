import { type Command, Option } from "commander";
import { thisMachine } from "../config/locations.ts";
import { loadScanSettings, type ScanSettings, scanConfigsIn } from "../config/scan-settings.ts";
import { type Discovery, discover } from "../discover/discover.ts";
import { fails } from "../scan/build-report.ts";
import type { Report } from "../scan/report.ts";
import { FORMATS, type Format, render } from "../scan/reports/index.ts";
import { SEVERITIES, type Severity } from "../scan/rule.ts";
import { inert } from "../text/terminal.ts";
import { EXIT } from "./command.ts";
import { log, print, writeOutput } from "./terminal.ts";

/** What `scan`, `baseline`, `lock` and `verify` look at. */
export interface TargetFlags {
  readonly hosts?: boolean;
  readonly config?: string;
  readonly exclude?: readonly string[];
  readonly quiet?: boolean;
  readonly lang?: string;
  readonly color: boolean;
}

export interface ReportFlags extends TargetFlags {
  readonly format: Format;
  readonly out?: string;
  readonly failOn: Severity | "none";
  readonly compact?: boolean;
  readonly all?: boolean;
}

const PROGRESS_AFTER_MS = 1000;

/** Commas inside braces belong to a glob. */
export const commaList = (written: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...(written.match(/(?:\{[^{}]*\}|[^,])+/g) ?? []).map((item) => item.trim()).filter(Boolean),
];

/** Scripts written for Toolward, an earlier scanner, pass these to every command. */
export const withDisplayOptions = (command: Command): Command =>
  command
    .option("-q, --quiet", "print no progress and no notices")
    .option("--no-color", "print no colour")
    .addOption(new Option("-l, --lang <language>").choices(["en", "zh"]).hideHelp());

export const withTargetOptions = (command: Command): Command =>
  withDisplayOptions(command)
    .argument("[paths...]", "files and folders (default: the working folder)")
    .option("--hosts", "read the user-level files of every agent host on this machine")
    .option("--config <file>", "read this config instead of the working folder's")
    .option("--exclude <globs>", "leave these paths out, separated by commas", commaList);

export const withReportOptions = (command: Command, failOn: Severity): Command =>
  command
    .addOption(new Option("-f, --format <format>", "the report's format").choices(FORMATS).default("pretty"))
    .addOption(new Option("--compact", "one line a finding").implies({ format: "compact" }))
    .option("-o, --out <file>", "write the report to a file")
    .addOption(
      new Option("--fail-on <severity>", "exit with 1 at this severity or above, or if a file is unread")
        .choices([...SEVERITIES, "none"])
        .default(failOn),
    );

/** A line that rewrites itself, on a terminal and only once the wait is noticeable. */
function progressLine(): (text: string) => void {
  let due = performance.now() + PROGRESS_AFTER_MS;
  return (text) => {
    if (text !== "" && performance.now() < due) return;
    process.stderr.write(`\r\u001b[K${text}`);
    due = performance.now() + 100;
  };
}

export interface Targets extends Discovery {
  readonly settings: ScanSettings;
  /** Shows what is going on; an empty text clears the line. */
  readonly progress?: (text: string) => void;
}

export async function discoverTargets(paths: readonly string[], flags: TargetFlags): Promise<Targets> {
  const settings = await loadScanSettings(flags.config);
  const progress = process.stderr.isTTY && !flags.quiet ? progressLine() : undefined;
  const discovery = discover({
    paths,
    machine: flags.hosts ? thisMachine() : undefined,
    extraHosts: settings.hosts,
    ignore: [...(settings.ignore ?? []), ...(flags.exclude ?? [])],
    maxFileSizeKb: settings.max_file_size_kb,
    onProgress: progress && ((done, total): void => progress(`reading ${done} of ${total} files`)),
  });
  progress?.("");
  if (!flags.quiet) {
    const isElsewhere = flags.config === undefined && paths.length > 0 && discovery.root !== process.cwd();
    const [passedOver] = isElsewhere ? scanConfigsIn(discovery.root) : [];
    if (passedOver)
      log(
        `${inert(passedOver)} is not used, since a scanned folder cannot choose its own rules; if you trust it, pass it to --config`,
      );
    if (flags.lang === "zh") log("reports are in English only");
  }
  return { ...discovery, settings, progress };
}

function wantsColor({ color, out }: ReportFlags): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (!color || out !== undefined || NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : process.stdout.isTTY === true && TERM !== "dumb";
}

/** Prints or saves a report, and sets the exit status. */
export function finishWith(report: Report, flags: ReportFlags): void {
  // A finding that fails the run is never hidden.
  const all = flags.all || flags.failOn === "low" || flags.failOn === "info";
  const text = render(report, flags.format, { color: wantsColor(flags), all });
  process.exitCode = fails(report, flags.failOn) ? EXIT.refused : EXIT.fine;
  if (flags.out === undefined) {
    if (text !== "") print(text);
    return;
  }
  writeOutput(flags.out, text && `${text}\n`);
  if (!flags.quiet) log(`wrote ${flags.out}`);
}
