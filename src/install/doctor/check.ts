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

export const ok = (detail: string): Diagnosis => ({ status: "ok", detail });
export const gap = (detail: string, fix: string): Diagnosis => ({ status: "gap", detail, fix });
export const broken = (detail: string, fix: string): Diagnosis => ({ status: "broken", detail, fix });
