import type { Json, JsonLike, JsonObject } from "../../text/json.ts";
import type { Lookup, Secrets } from "../template.ts";

/** What a backend is given for one call. */
export interface BackendCall {
  readonly args: JsonObject;
  readonly lookup: Lookup;
  readonly secrets: Secrets;
  /** The run's own folder, if the manifest uses one. */
  readonly folder: string | undefined;
  /** Aborted at the time-out, or when the caller gives up. */
  readonly signal: AbortSignal;
  readonly maxBytes: number;
}

export interface BackendOutcome {
  readonly output: Buffer;
  /** Why the tool failed, if it did. */
  readonly error?: string | undefined;
  /** Output that arrived already structured. */
  readonly structured?: Json | undefined;
  readonly exitCode?: number | null;
  /** With secrets taken out. */
  readonly stderr?: string;
  readonly httpStatus?: number;
}

/** What would run. It holds no secret. */
export interface Plan {
  /** One line, for people and the envelope. */
  readonly command: string;
  readonly details: { readonly [key: string]: JsonLike | undefined };
}

export interface ManifestBackend {
  /** Throws `Misplaced` for a value that cannot stand where the manifest puts it. */
  plan(args: JsonObject, lookup: Lookup): Plan;
  run(call: BackendCall): Promise<BackendOutcome>;
}

export const tooMuchOutput = (maxBytes: number): string =>
  `it produced more than ${maxBytes} bytes and was stopped; ask for less`;
