import { createHmac } from "node:crypto";
import type { ToolProfile } from "../effects/tools/profile.ts";
import type { Operation } from "../kernel/operation.ts";
import type { Resource } from "../kernel/scope.ts";
import { type Json, type JsonObject, someString } from "../text/json.ts";
import {
  type AssessedDestination,
  type AssessedOperation,
  type Assessment,
  answersHolding,
  type CallContext,
  exactGrants,
  isInScope,
  keysOf,
  provenanceOf,
  readKey,
  sourceOf,
} from "./assessment.ts";
import { echoTest, valuesWritten } from "./echoes.ts";
import { keyOf, onServer, possibleKeys, typedValuesIn } from "./keys.ts";
import type { Lineage, LineageMark, Marks, MarkType } from "./marks.ts";
import { OpenPages } from "./pages.ts";
import { keysInPrompt, pathsInPrompt } from "./prompt.ts";
import { type LineageSession, type MarkStores, seesAll, storesOf } from "./session.ts";
import { trustedValues } from "./trusted-output.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const LIFETIMES = { own: 24 * HOUR, published: 2 * HOUR, written: 7 * 24 * HOUR, changed: 24 * HOUR } as const;
/** For one prompt, call or result. What lies past a limit vouches for nothing, so it can only lead to more questions. */
const LIMITS = {
  prompt: 256 * 1024,
  paths: 200,
  vouches: 2000,
  written: 2000,
  seen: 200,
  searched: 256 * 1024,
} as const;
const REMEMBERED_TAINTS = 10_000;

// While one of these keys is marked, no output vouches, or none of that server's. A value's key starts with its kind
// and a colon, so it cannot be one of them.
const WROTE_TOO_MUCH = "wrote too much";
const changed = (server: string): string => `changed ${server}`;

export interface TrackedCall {
  readonly server: string;
  readonly tool: string;
  readonly profile: ToolProfile;
  readonly args: JsonObject;
}

const nameOf = ({ server, tool }: TrackedCall): string => `${server}/${tool}`;

function firstOf(values: Iterable<string>, limit: number, into = new Set<string>()): Set<string> {
  for (const value of values) {
    if (into.size >= limit) break;
    into.add(value);
  }
  return into;
}

/** Remembers where values came from, as keyed digests. Every method rejects if the ledger is down. */
export class LineageTracker {
  readonly #now: () => number;
  readonly #store: Lineage;
  readonly #secret: Buffer;
  /** Taint never ends, so knowing of it spares a read and a write. */
  readonly #taints = new Map<string, string>();
  readonly #pages = new OpenPages();
  #lastDistrust: { readonly distrust: string; readonly at: number } | undefined;

  /** `secret` keys the digests, so that the store holds no value in the clear. */
  constructor(store: Lineage, secret: Buffer, now: () => number) {
    this.#store = store;
    this.#secret = secret;
    this.#now = now;
  }

  /** Only for what the user typed. `resolve` gives the real path of one that the prompt names, if it may be opened. */
  async notePrompt(
    session: LineageSession,
    prompt: string,
    resolve: (written: string) => string | undefined,
  ): Promise<void> {
    // Cut at a space, or the start of a value would pass for a whole one.
    const read = prompt.length > LIMITS.prompt ? prompt.slice(0, prompt.lastIndexOf(" ", LIMITS.prompt) + 1) : prompt;
    const paths = [...firstOf(pathsInPrompt(read), LIMITS.paths)].flatMap((written) => resolve(written) ?? []);
    await this.#vouch(storesOf(session), sourceOf("prompt", ""), [
      ...firstOf(keysInPrompt(read), LIMITS.vouches),
      ...paths.map(readKey),
    ]);
  }

  /** For a value that the host program vouches for. It counts as one that the user typed. */
  noteHostValue(session: LineageSession, resource: Resource, server: string): Promise<void> {
    return this.#vouch(storesOf(session), sourceOf("host", ""), [onServer(keyOf(resource), server)]);
  }

  /** The paths in `operations` must be resolved. */
  async assess(session: LineageSession, operations: readonly Operation[], context: CallContext): Promise<Assessment> {
    const queries = operations.map((operation) => ({
      operation,
      exact: exactGrants(operation, context),
      targets: (operation.onPage ? this.#pages.of(session.id, context.server) : operation.destinations).map(
        (destination) => ({
          destination,
          digests: isInScope(operation, destination, context)
            ? undefined
            : keysOf(operation, destination, context).map((key) => this.#digest(key)),
        }),
      ),
    }));
    const isSettled = queries.every(
      ({ exact, targets }) => exact.length === 0 && targets.every(({ digests }) => !digests),
    );
    const answers = isSettled ? [] : await context.answers();
    const { marks, taintedBy } = await this.#lookUp(
      session,
      queries.flatMap(({ targets }) => targets.flatMap(({ digests = [] }) => digests)),
    );
    const assessed = queries.map(({ operation, exact, targets }): AssessedOperation => {
      const destinations = targets.map(({ destination, digests }): AssessedDestination => {
        if (!digests) return { ...destination, vouched: true, by: "scope" };
        const known = { marks: digests.flatMap((digest) => marks.get(digest) ?? []), answers, context };
        return { ...destination, ...provenanceOf(operation, destination, known) };
      });
      const vouched = destinations.length > 0 && destinations.every((destination) => destination.vouched);
      return { operation, destinations, vouched, approvedBy: answersHolding(exact, answers) };
    });
    return { tainted: !seesAll(session) || taintedBy !== undefined, taintedBy, operations: assessed };
  }

  /** The marks on each of these digests, and what first tainted the session. */
  async #lookUp(
    session: LineageSession,
    digests: readonly string[],
  ): Promise<{ marks: Map<string, LineageMark[]>; taintedBy: string | undefined }> {
    const [marks, taintedBy] = [new Map<string, LineageMark[]>(), this.#taints.get(session.id)];
    if (digests.length === 0 && (!seesAll(session) || taintedBy !== undefined)) return { marks, taintedBy };
    const stores = storesOf(session);
    const view = await this.#store.lookup(stores.trusted, [...new Set(digests)]);
    for (const mark of view.marks) marks.set(mark.digest, [...(marks.get(mark.digest) ?? []), mark]);
    return { marks, taintedBy: view.taints.get(stores.own) };
  }

  /** For a call that runs with no spend. One that could not even be judged has no assessment. */
  async noteCall(session: LineageSession, call: TrackedCall, assessment?: Assessment): Promise<void> {
    const marks = await this.prepareCall(session, call, assessment);
    if (marks) await this.#store.put(marks);
  }

  /** What the agent writes must not vouch when a trusted tool reads it back. Store the marks before the call runs. */
  async prepareCall(session: LineageSession, call: TrackedCall, assessment?: Assessment): Promise<Marks | undefined> {
    const operations = assessment?.operations ?? [];
    const effects = assessment ? operations.flatMap(({ operation }) => operation.effects) : call.profile.effects;
    if (effects.every((effect) => effect === "read")) return undefined;
    const values = firstOf(valuesWritten(call.args), LIMITS.written);
    const keys = new Set([...values].flatMap(possibleKeys));
    for (const { value, vouched } of operations.flatMap(({ destinations }) => destinations)) {
      if (vouched) for (const key of possibleKeys(value)) keys.delete(key);
    }
    // Text can be split or encoded beyond recognition, so a server that the agent has written to is no longer trusted.
    const reasons = effects.includes("write") || effects.includes("execute") ? [changed(call.server)] : [];
    if (values.size >= LIMITS.written) reasons.push(WROTE_TOO_MUCH);
    const store = storesOf(session).written;
    await this.#distrust(store, nameOf(call), reasons);
    return keys.size > 0 ? this.#marks(store, "written", "", keys, LIFETIMES.written) : undefined;
  }

  /** The mark lasts a minute longer than it must, so that a burst of calls needs only one write. */
  async #distrust(store: string, source: string, reasons: readonly string[]): Promise<void> {
    const [distrust, now] = [JSON.stringify([store, source, reasons]), this.#now()];
    if (this.#lastDistrust?.distrust === distrust && now - this.#lastDistrust.at < MINUTE) return;
    await this.#store.put(this.#marks(store, "written", source, reasons, LIFETIMES.changed + MINUTE));
    this.#lastDistrust = { distrust, at: now };
  }

  /** Before a tool's result or error is released. `output` is an MCP result, or whatever else the tool returned. */
  async noteResult(session: LineageSession, call: TrackedCall, output: Json, failed: boolean): Promise<void> {
    const { trustedOutput, browser } = call.profile;
    if (browser) this.#pages.note(session.id, call, output, failed);
    if (trustedOutput !== true || failed) await this.noteUntrusted(session, nameOf(call), output);
    if (trustedOutput === false || failed) return;
    const isEcho = echoTest(call.args);
    const values = [...firstOf(await trustedValues(output, trustedOutput), LIMITS.vouches)].filter(
      (value) => !isEcho(value),
    );
    const stores = storesOf(session);
    const keys = await this.#notWrittenByAgent(stores, call, values);
    await this.#vouch(stores, sourceOf(call.profile.catalogue ? "catalogue" : "output", nameOf(call)), keys);
  }

  /** Before anything else that a server says is released, such as a resource or a prompt. */
  async noteUntrusted(session: LineageSession, source: string, content: Json): Promise<void> {
    if (seesAll(session) && !this.#taints.has(session.id)) {
      await this.#store.taint(storesOf(session).own, source);
      if (this.#taints.size >= REMEMBERED_TAINTS) this.#taints.clear();
      const first = (await this.#store.lookup([storesOf(session).own], [])).taints.values().next().value;
      this.#taints.set(session.id, first ?? source);
    }
    const values = new Set<string>();
    let budget: number = LIMITS.searched;
    someString(content, (text) => {
      firstOf(typedValuesIn(text.slice(0, budget)), LIMITS.seen, values);
      budget -= text.length;
      return budget <= 0;
    });
    if (values.size === 0) return;
    const keys = [...values].flatMap(possibleKeys);
    await this.#store.put(this.#marks(storesOf(session).own, "seen", sourceOf("output", source), keys, LIFETIMES.own));
  }

  /** The keys of those values that the agent cannot have put there itself. */
  async #notWrittenByAgent(stores: MarkStores, call: TrackedCall, values: readonly string[]): Promise<string[]> {
    if (values.length === 0) return [];
    const readings = values.map((value) => possibleKeys(value).map((key) => ({ key, digest: this.#digest(key) })));
    const [tooMuch, serverChanged] = [this.#digest(WROTE_TOO_MUCH), this.#digest(changed(call.server))];
    const digests = new Set([tooMuch, serverChanged, ...readings.flat().map(({ digest }) => digest)]);
    const view = await this.#store.lookup([stores.written], [...digests]);
    // A tool that writes may still report what it made, such as a new file's id.
    const written = new Set(
      view.marks
        .filter(
          ({ type, digest, source }) => type === "written" && (digest !== serverChanged || source !== nameOf(call)),
        )
        .map(({ digest }) => digest),
    );
    if (view.writtenOverflow || written.has(tooMuch) || written.has(serverChanged)) return [];
    const clean = readings.filter((forms) => forms.every(({ digest }) => !written.has(digest)));
    return clean.flat().map(({ key }) => onServer(key, call.server));
  }

  async #vouch({ own, published }: MarkStores, source: string, keys: Iterable<string>): Promise<void> {
    const marks = this.#marks(own, "vouch", source, keys, LIFETIMES.own);
    await this.#store.put(marks);
    if (published)
      await this.#store.put({ ...marks, session: published, expiresAt: this.#now() + LIFETIMES.published });
  }

  #marks(session: string, type: MarkType, source: string, keys: Iterable<string>, lifetime: number): Marks {
    const digests = Array.from(new Set(keys), (key) => this.#digest(key));
    return { session, type, source, expiresAt: this.#now() + lifetime, digests };
  }

  #digest(key: string): string {
    return createHmac("sha256", this.#secret).update(key).digest("base64url").slice(0, 22);
  }
}
