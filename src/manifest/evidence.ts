import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stateFolder, withHome } from "../config/locations.ts";
import { Failure } from "../text/failure.ts";
import type { ManifestDocument } from "./format.ts";
import { fill } from "./template.ts";

const USES_FILES = /\{_(?:output_file|evidence_dir)\}/;

/** The files of one run: where its tool may write, and what is kept afterwards. Nothing is made until `open`. */
export class RunEvidence {
  readonly scanId = `${Math.floor(Date.now() / 1000)}-${randomBytes(6).toString("hex")}`;
  /** Absent if the manifest neither writes files nor captures. */
  readonly folder: string | undefined;
  readonly generated: Readonly<Record<string, string>>;
  readonly #outputFile: string;
  readonly #captures: boolean;

  constructor({ tool, command, output }: ManifestDocument) {
    this.#captures = tool.evidence?.capture ?? false;
    const root = process.env.TOOLCLAD_EVIDENCE_DIR || path.join(stateFolder(), "evidence");
    const names = new Map([
      ["evidence_dir", root],
      ["scan_id", this.scanId],
    ]);
    const template = tool.evidence?.output_dir ?? "{evidence_dir}";
    // Each run has a folder of its own, so that none overwrites another's evidence.
    const own = template.includes("scan_id}") ? template : `${template}/{scan_id}`;
    const kept = path.resolve(fill(withHome(own), (name) => ({ text: names.get(name.replace(/^_/, "")) })));
    const folder = this.#captures ? kept : path.join(os.tmpdir(), `toolfence-${this.scanId}`);
    this.folder = this.#captures || USES_FILES.test(JSON.stringify(command)) ? folder : undefined;
    this.#outputFile = path.join(folder, `output.${output?.format.match(/^\w+$/)?.[0] ?? "text"}`);
    this.generated = { _scan_id: this.scanId, _evidence_dir: folder, _output_file: this.#outputFile };
  }

  open(): void {
    if (this.folder) fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  /** What the tool wrote to `{_output_file}`. A link is not followed: it could lead out of the sandbox. */
  written(maxBytes: number): Buffer | undefined {
    const stats = this.folder ? fs.lstatSync(this.#outputFile, { throwIfNoEntry: false }) : undefined;
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Failure("its output file is not a regular file");
    if (stats.size > maxBytes) throw new Failure(`its output file is larger than ${maxBytes} bytes`);
    return fs.readFileSync(this.#outputFile);
  }

  /** Keeps the output, if the manifest asks, and says where. Otherwise nothing of the run is left. */
  close(output: Buffer): string | undefined {
    if (!this.folder || !fs.existsSync(this.folder)) return undefined;
    fs.rmSync(this.#captures ? this.#outputFile : this.folder, { recursive: true, force: true });
    if (!this.#captures) return undefined;
    fs.writeFileSync(this.#outputFile, output, { mode: 0o600, flag: "wx" });
    return this.#outputFile;
  }
}
