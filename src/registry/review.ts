import type { Refusal } from "../kernel/refusal.ts";
import type { Definition, Pins, ServerPins, ToolPin, Withheld } from "../ledger/stores/pins.ts";
import type { ReportedIdentity } from "../mcp/era.ts";
import type { Finding } from "../scan/report.ts";
import { canonical, type JsonObject } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import type { LockedServer } from "./enforce.ts";
import { toolDigest } from "./normal.ts";
import { definitionIn, findPins, type PinnedAs } from "./pins.ts";

interface ListedTool {
  readonly name: string;
  readonly definition: JsonObject;
  readonly digest: string;
}

interface ReviewInput {
  readonly server: PinnedAs;
  readonly identity: ReportedIdentity | undefined;
  readonly tools: readonly ListedTool[];
  readonly pins: Pins;
  readonly lock: LockedServer | undefined;
  /** Whether a tool that was added is pinned as the first ones were. */
  readonly pinsAdditions: boolean;
  /** Set if this connection has had the same list reviewed before. */
  readonly isRepeat: boolean;
}

/** The diff quotes the server's new wording, so it goes beside the sentence that a model reads, never in it. */
interface Withholding extends Refusal {
  readonly diff?: string;
}

export interface Review {
  readonly key: string;
  readonly revision: string | undefined;
  /** Whether this review was the server's first use, on which its tools were trusted. */
  readonly wasFirstUse: boolean;
  /** Whether something waits for `toolfence pins`. */
  readonly waiting: boolean;
  readonly withheld: ReadonlyMap<string, Withholding>;
  /** For the person only. */
  readonly details: ReadonlyMap<string, string>;
}

const LONGEST_SCANNED = 2 * 1024 * 1024;
const TOO_LARGE = "it is too large to scan";
const ACCEPT = "ask the user to review it with `toolfence pins`";
const RELOCK = "ask the user to review it with `toolfence verify` and lock it again";

export function criticalFindingIn(findings: readonly Finding[] | undefined): string | undefined {
  const finding = findings?.find(({ severity }) => severity === "critical");
  return finding && `${finding.ruleId}, ${inert(finding.message, 300)}`;
}

/** Whether a tool is withheld for what the scanner found or could not read, and not only for being new or changed. */
export const isScannerReason = (reason: string): boolean => reason === TOO_LARGE || /^T[FW]\d+, /.test(reason);

/** The rules are loaded only for definitions that nobody has accepted yet. */
async function findingsOn(server: string, tools: readonly ListedTool[]): Promise<Map<ListedTool, string | undefined>> {
  if (tools.length === 0) return new Map();
  const { scanLiveTools } = await import("../discover/live.ts");
  const scanned = tools.filter(({ definition }) => canonical(definition).length <= LONGEST_SCANNED);
  const definitions = scanned.map(({ definition }) => definition);
  const findings = scanLiveTools(server, definitions);
  const reasons = new Map<ListedTool, string | undefined>(tools.map((tool) => [tool, TOO_LARGE]));
  for (const [index, tool] of scanned.entries()) reasons.set(tool, criticalFindingIn(findings[index]));
  return reasons;
}

async function changeSince(pin: Definition, { definition }: ListedTool): Promise<string> {
  const { describeChange } = await import("./change.ts");
  return describeChange(definitionIn(pin), definition);
}

const storedForm = ({ definition, digest }: ListedTool): Definition => ({ text: canonical(definition), digest });
const byName = (pins: readonly ToolPin[] = []): Map<string, Definition | undefined> =>
  new Map(pins.map(({ name, accepted }) => [name, accepted]));

/** A stored digest may be of a list in which sets were not sorted, so the text decides where the digests differ. */
const isPinned = ({ digest }: ListedTool, pin: Definition | undefined): boolean =>
  pin !== undefined && (pin.digest === digest || toolDigest(definitionIn(pin)) === digest);

/** Only a pending tool can be accepted. */
async function pinAdditions(pins: Pins, key: string, added: readonly ListedTool[]): Promise<ServerPins | undefined> {
  await pins.withhold(key, new Map(added.map((tool) => [tool.name, { ...storedForm(tool), reason: "it was added" }])));
  for (const { name, digest } of added) await pins.accept(key, name, digest, "first use");
  return pins.get(key);
}

/**
 * What waits for a review because another connection listed it. A repeated list says nothing new, and one person's
 * list says nothing of the tools that only others are offered.
 */
function pendingElsewhere({ server, tools, isRepeat }: ReviewInput, stored: ServerPins): [string, Withheld][] {
  const listed = new Set(tools.map(({ name }) => name));
  return stored.tools.flatMap(({ name, pending }) =>
    pending && (isRepeat || (server.isPerPerson && !listed.has(name))) ? [[name, pending]] : [],
  );
}

/** Compares a list with the lock and the pins, pins it on first use, and says which tools wait for a person. */
export async function review(input: ReviewInput): Promise<Review> {
  const { server, identity, tools, pins, lock } = input;
  // A command that the lock holds has been reviewed: two hosts may each have their own server of one name.
  const found = await findPins(pins, { ...server, named: server.named && lock?.launch !== "locked" }, identity);
  const { facts, replaces } = found;
  const before = byName(found.stored?.tools);
  const unpinned = tools.filter((tool) => !isPinned(tool, before.get(tool.name)));
  const findings = await findingsOn(server.name, unpinned);
  const locked = lock?.tools.size ? lock.tools : undefined;
  const lockChange = ({ name, definition }: ListedTool): string | undefined => locked?.get(name)?.changeIn(definition);

  const trusted = replaces ? [] : tools.filter((tool) => !findings.get(tool) && (!locked || lockChange(tool) === ""));
  const added = input.pinsAdditions ? trusted.filter(({ name }) => !before.has(name)) : [];
  let current = found.stored;
  if (current && added.length > 0) current = await pinAdditions(pins, facts.key, added);
  // A server that lists nothing yet has shown nothing to trust.
  if (!current && tools.length > 0) {
    const unique = new Map(trusted.map((tool) => [tool.name, { name: tool.name, accepted: storedForm(tool) }]));
    current = await pins.pinFirst(facts, [...unique.values()]);
  }

  const accepted = byName(current?.tools);
  const withheld = new Map<string, Withholding>();
  const details = new Map<string, string>();
  const pending = new Map<string, Withheld>();
  for (const tool of tools) {
    const finding = findings.get(tool);
    const pin = accepted.get(tool.name);
    const change = lockChange(tool);
    const withhold = (code: string, hint: string, diff?: string): void => {
      withheld.set(tool.name, { fence: "registry", code, hint, ...(diff && !finding && { diff }) });
      details.set(tool.name, [finding, replaces && inert(replaces, 500), diff].filter(Boolean).join("; "));
    };
    if (locked && change === undefined) withhold("TOOL_ADDED", `this tool is not in the lock; ${RELOCK}`);
    else if (change) withhold("TOOL_CHANGED", `this tool is not as it was locked; ${RELOCK}`, change);
    else if (!isPinned(tool, pin) && (finding || !locked)) {
      const earlier = current?.tools.find(({ name }) => name === tool.name)?.pending?.reason;
      const reason = finding ?? (pin ? "it changed" : (replaces ?? earlier ?? "it was added"));
      pending.set(tool.name, { ...storedForm(tool), reason });
      const diff = pin && (await changeSince(pin, tool));
      if (finding) withhold("TOOL_POISONED", `this tool's definition looks hostile; ${ACCEPT}`, diff);
      else if (pin) withhold("TOOL_CHANGED", `this tool changed after it was pinned; ${ACCEPT}`, diff);
      else withhold("TOOL_ADDED", `this tool, or its server, is not one that was pinned; ${ACCEPT}`);
    }
  }
  if (current && (pending.size > 0 || current.tools.some((pin) => pin.pending)))
    current = await pins.withhold(facts.key, new Map([...pending, ...pendingElsewhere(input, current)]));
  // Another process may have accepted one in the meantime; a revision that never matches has it looked at again.
  const acceptedMeanwhile = current?.tools.some(
    ({ name, accepted }) => pending.has(name) && accepted?.digest === pending.get(name)?.digest,
  );
  const wasFirstUse = !found.stored && current !== undefined && !replaces;
  const revision = acceptedMeanwhile ? "" : current?.revision;
  return { key: facts.key, revision, wasFirstUse, waiting: pending.size > 0, withheld, details };
}
