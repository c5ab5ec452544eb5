/** `gap`: something runs unguarded, or might. `broken`: what was set up does not work, or a host lacks it. */
type Status = "ok" | "gap" | "broken";

export interface Verdict {
  readonly status: Status;
  /** Free text, which may quote a host's file. */
  readonly detail: string;
  readonly fix?: string;
}

export interface Check extends Verdict {
  readonly kind: "config" | "ledger" | "hook" | "proxy" | "server" | "file";
  readonly host?: string;
  readonly file?: string;
  /** A server's name. */
  readonly name?: string;
}

/** Starts the session id of a test call, which is none of an agent's work. */
export const TEST_SESSION = "doctor-";

export const RUN_INIT = "run `toolfence init`";

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const gap = (detail: string, fix: string): Verdict => ({ status: "gap", detail, fix });
export const broken = (detail: string, fix: string): Verdict => ({ status: "broken", detail, fix });
