import type { ToolConfig } from "../config/schema.ts";
import type { Binding } from "../kernel/binding.ts";
import type { CallOutcome } from "../ledger/api/records.ts";
import type { TrackedCall } from "../lineage/tracker.ts";
import type { Json } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { maskAndClean } from "./content/clean.ts";
import type { Services } from "./services.ts";
import type { ManifestChecks } from "./tools/tool.ts";
import { noteEnd } from "./work/recording.ts";

/** A call that was spent. */
interface SpentCall {
  readonly id: string;
  /** How often it has waited for input. */
  readonly round: number;
  readonly boundTo: string;
}

export interface RunParts {
  /** Absent only in observe mode, for a call that was let through without being judged. */
  readonly call?: TrackedCall | undefined;
  readonly settings?: ToolConfig | undefined;
  readonly source: string;
  /** Set when the project was snapshotted for it, so that its changes must be noted. */
  readonly snapshotted?: boolean | undefined;
  /** Only for a manifest's tool, whose results are ours and not a server's. */
  readonly endingIn?: ManifestChecks["endingIn"] | undefined;
  /** The person has approved this very read of credentials. */
  readonly revealsSecrets?: boolean | undefined;
  /** Only secrets are taken out, since an agent must see a file as it is to edit it. */
  readonly verbatim?: boolean | undefined;
  readonly spend?: SpentCall | undefined;
  readonly binding?: Binding | undefined;
  readonly continues?: { readonly state: Json | undefined } | undefined;
}

/** Only one person's own door also masks keys by their format: a team's callers may be meant to read some. */
export const maskedFor = <T extends Json>({ local, secrets }: Pick<Services, "local" | "secrets">, content: T): T =>
  local ? secrets.mask(content) : secrets.maskValues(content);

/** The content fence, then lineage: output is cleaned and remembered before the model may see it. */
export async function admitOutput(
  { tracker, lineage, log, local, secrets, config }: Services,
  { call, settings = {}, source, revealsSecrets, verbatim }: RunParts,
  output: Json,
  failed: boolean,
): Promise<Json> {
  const options = {
    stripHtmlComments: settings.strip_html_comments,
    stripCodeFences: settings.strip_code_fences,
    redactSecrets: settings.redact_secrets,
  };
  const masks = config.mode === "enforce" && !revealsSecrets && settings.redact_secrets !== false;
  const mask = (json: Json): Json => (masks ? maskedFor({ local, secrets }, json) : json);
  const { masked, value, removed } = maskAndClean(output, mask, options);
  // Colours and stray invisible characters are routine; these kinds exist to carry a message.
  if (removed.tags || removed["variation-selectors"] || removed.nested)
    log(`removed hidden text from the output of ${inert(source, 200)}`);
  await (call ? tracker.noteResult(lineage, call, value, failed) : tracker.noteUntrusted(lineage, source, value));
  return verbatim ? masked : value;
}

/** Permission to run one call, after its authorization is spent. The door must report how it ends. */
export class AuthorizedRun {
  /** The spend's id in the audit log. */
  readonly id: string | undefined;
  /** All that the authorization was bound to. */
  readonly binding: Binding | undefined;
  /** Set when this goes on with a call that had asked for input: the server's own state, to hand back to it. */
  readonly continues: RunParts["continues"];
  readonly #services: Services;
  readonly #parts: RunParts;
  #ended = false;

  constructor(services: Services, parts: RunParts) {
    this.id = parts.spend?.id;
    this.binding = parts.binding;
    this.continues = parts.continues;
    this.#services = services;
    this.#parts = parts;
  }

  /**
   * Records the outcome, and returns the output as the model may see it. If this rejects, show the model nothing.
   * `keep` turns that output into the text that a retry under the same idempotency key gets.
   */
  async finish(outcome: CallOutcome, output: Json, keep?: (admitted: Json) => string | undefined): Promise<Json> {
    let kept: string | undefined;
    try {
      const admitted = await admitOutput(this.#services, this.#parts, output, outcome !== "ok");
      kept = keep?.(admitted);
      return admitted;
    } finally {
      const ending = this.#parts.endingIn?.(output);
      await this.end(ending?.cutOff ? "unknown" : outcome, kept, ending?.outputHash);
    }
  }

  /** For output along the way, which is cleaned like a result but vouches for nothing. */
  admit(output: Json): Promise<Json> {
    return admitOutput(this.#services, this.#parts, output, true);
  }

  /** Only the first outcome counts. `kept` is what a retry under the same idempotency key gets. */
  async end(outcome: CallOutcome, kept?: string, outputDigest?: string): Promise<void> {
    if (this.#ended || this.id === undefined) return;
    this.#ended = true;
    await this.#services.store.spends.finish(this.id, outcome, kept, outputDigest);
    if (this.#parts.snapshotted) await noteEnd(this.#services, this.id);
  }

  /** The tool wants input. Returns the state with which the client can go on, once, under the same spend. */
  async suspend(upstream: Json | undefined): Promise<Json | undefined> {
    const { spend } = this.#parts;
    if (!spend) return upstream;
    const { store, states, config, now } = this.#services;
    const round = spend.round + 1;
    await store.spends.suspend(spend.id, round, now() + config.questionLifetimeMs);
    this.#ended = true;
    return states.seal({ kind: "continuation", id: spend.id, round, upstream }, spend.boundTo);
  }
}
