import type { DestinationKind, Effect } from "../../kernel/operation.ts";

export interface ArgumentSettings {
  /** The argument's type, such as `email`, `url`, `path` or `shell`, from which a destination takes its kind. */
  readonly type?: string | undefined;
  /** Whether it says who or what is acted on, or as what kind. Once one is set, no other of the tool is inferred. */
  readonly destination?: boolean | DestinationKind | undefined;
}

/** What the config says about one tool. Whatever it leaves out is inferred. */
export interface ToolSettings {
  readonly effects?: readonly Effect[] | undefined;
  readonly args?: Readonly<Record<string, ArgumentSettings>> | undefined;
  /** All of the output, or the fields that no third party can set: JSON Pointers in which `*` is any one step. */
  readonly trustedOutput?: boolean | readonly string[] | undefined;
  /** Anyone can be listed in its output, so its trusted fields never vouch for a payment. */
  readonly catalogue?: boolean | undefined;
  /** Its `send` only retrieves a URL, for which `scope.fetch` is enough. */
  readonly fetchOnly?: boolean | undefined;
}

/** A browser's tool acts on the open page, always reports which page is open, or may only change it. */
export type BrowserRole = "acts-on-page" | "reports-page" | "may-move";

/** What is known of a well-known server's tool. */
export interface ReviewedSettings extends ToolSettings {
  /** The argument that names a file in which the result is saved. */
  readonly savesTo?: string | undefined;
  readonly browser?: BrowserRole | undefined;
}
