/** What a tool can do. `write` is local and reversible; `send` is any way that data leaves. */
export const EFFECTS = ["read", "write", "delete", "send", "pay", "execute", "admin"] as const;
export type Effect = (typeof EFFECTS)[number];

export const isEffectful = (effects: readonly Effect[]): boolean => effects.some((effect) => effect !== "read");

export const DESTINATION_KINDS = ["path", "url", "host", "email", "account", "name"] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

/** Who or what a call acts on. */
export interface Destination {
  readonly kind: DestinationKind;
  /** In the kind's normal form. A path is absolute once the guard has resolved it. */
  readonly value: string;
  /** A JSON Pointer to the argument that named it. */
  readonly field: string;
  /** What the guard found when it resolved a path, under the names of the policy's flags. */
  readonly flags?: readonly string[];
}

/** Something found in a command that its effects and destinations do not express. */
export type Hazard =
  /** Download-and-run, decode-and-run, a computed command name, or text that does not parse. */
  | "hidden-code"
  /** Reads credentials other than by path, as from a keychain. */
  | "credentials"
  /** Arranges for code to run later other than by path, as with `crontab`. */
  | "runs-later"
  /** Destroys something that is not a file of the project, such as a disk or a remote branch. */
  | "destructive"
  /** Discards work that the session did not make, or that no snapshot holds. */
  | "loses-work"
  /** Sends a secret that the guard knows. */
  | "sends-secret"
  /** Acts on a target that is known only when the command runs. */
  | "unknown-target"
  /** Approves, re-pins, or stops or removes the guard. */
  | "controls-guard";

/** One thing that a call does. Most calls are one operation; a shell command or a patch may be many. */
export interface Operation {
  readonly effects: readonly Effect[];
  readonly destinations: readonly Destination[];
  readonly hazards?: readonly Hazard[];
  /** What it does, as words that follow "This" in a question. It may hold untrusted text. */
  readonly summary?: string;
  /** A `send` that only retrieves its URL, which `scope.fetch` may vouch for. */
  readonly fetchOnly?: boolean;
  /** A `send` to the page that a browser has open, which the call does not name. */
  readonly onPage?: boolean;
  /** For a command that names no destination: what a yes would let it run again, as words that follow "running". */
  readonly repeats?: string;
}
