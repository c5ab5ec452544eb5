import fs from "node:fs";
import path from "node:path";
import type { Installation } from "../installation.ts";
import type { OwnCommand } from "../own-command.ts";

/** `gap`: something runs unguarded, or might. `broken`: what was set up does not work, or a host lacks it. */
type Status = "ok" | "gap" | "broken";

export interface Diagnosis {
  readonly status: Status;
  /** Free text, which may quote a host's file. */
  readonly detail: string;
  readonly fix?: string;
}

export interface Check extends Diagnosis {
  readonly kind: "config" | "ledger" | "hook" | "sandbox" | "proxy" | "server" | "file";
  readonly host?: string;
  readonly file?: string;
  /** A server's name. */
  readonly name?: string;
}

export const RUN_INIT = "run `toolfence init`";
export const FIX_CAUSE = "correct that, then run `toolfence doctor` again";

export const ok = (detail: string): Diagnosis => ({ status: "ok", detail });
export const gap = (detail: string, fix: string): Diagnosis => ({ status: "gap", detail, fix });
export const broken = (detail: string, fix: string): Diagnosis => ({ status: "broken", detail, fix });

/** What is wrong with the paths in a command that `init` wrote, as after an upgrade of Node. */
export function pathFault({ node, script, config, state }: OwnCommand, current: Installation): Diagnosis | undefined {
  const missing = [node, script, config].find((file) => !fs.existsSync(file));
  if (missing !== undefined) return broken(`its command names ${missing}, which is gone`, RUN_INIT);
  const mustNameState = current.stateMoved && current.platform !== "win32";
  if (state === undefined ? !mustNameState : path.resolve(state) === current.state) return undefined;
  const detail = "it keeps its state in another folder than this terminal does, so you would not see its questions";
  return broken(detail, RUN_INIT);
}
