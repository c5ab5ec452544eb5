// Announces questions and their answers as Standard Webhooks (https://www.standardwebhooks.com). A call only queues
// the news in the ledger, so it never waits for the receiver, and any process with the same webhook can deliver it.
import { createHmac } from "node:crypto";
import type { StoredQuestion } from "../../ledger/api/approvals.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Announcement } from "../../ledger/stores/announcements.ts";
import { fromEnvironment } from "../../process/environment.ts";
import { digest } from "../../text/digest.ts";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { approveCommand, viewOf } from "./views.ts";

interface WebhookSettings {
  readonly url: string;
  readonly secret: string;
}

const POLL_MS = 1000;
const TIMEOUT_MS = 15_000;
const LAST_TRY_MS = 3000;
const LONGEST_PAUSE_MS = 600_000;
/** 24 to 64 bytes. */
const SECRET = /^whsec_([A-Za-z0-9+/]{32,86}={0,2})$/;

/** Slack and its like read `&`, `<` and `>` as markup even in a code block, and a backtick could end the block. */
const asCode = (text: string): string =>
  [
    "```",
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("`", "\\u{60}"),
    "```",
  ].join("\n");

function chatText(tenant: string, question: StoredQuestion, link: string | undefined): string {
  const { id, text, state, subject, approvers, answeredBy = "" } = viewOf(question);
  if (state !== "pending")
    return `Question ${id} was ${state === "denied" ? "declined" : "approved"} by:\n${asCode(inert(answeredBy, 200))}`;
  const groups = typeof approvers === "string" ? "" : ` A member of ${approvers.join(" and ")} must answer.`;
  const where = link ? `Answer at ${link}` : `Answer with ${approveCommand(id, tenant)}`;
  return [`Question ${id} needs an answer.`, asCode(`${text}\nAsked for ${inert(subject, 200)}.${groups}`), where].join(
    "\n",
  );
}

function payloadOf(
  tenant: string,
  question: StoredQuestion,
  sentAt: number,
): { type: string; [member: string]: unknown } {
  // The arguments may be megabytes long. The text has each of them, shortened.
  const { arguments: _, ...view } = viewOf(question);
  const page = question.announced?.console;
  const url = page && `${page}#approvals/${question.id}`;
  const isOpen = question.state === "pending";
  return {
    type: isOpen ? "question.asked" : "question.answered",
    timestamp: new Date(isOpen ? question.askedAt : sentAt).toISOString(),
    data: { ...view, tenant, url },
    text: chatText(tenant, question, url),
    // A chat service that fetched a link in the arguments would send the data that the question is there to hold back.
    unfurl_links: false,
    unfurl_media: false,
  };
}

/** Delivers the ledger's announcements for one webhook, in the background, until it is stopped. */
export class WebhookSender {
  /** Names the webhook in the ledger. Its URL may hold a token, so that is not stored. */
  readonly id: string;
  readonly #url: URL;
  readonly #key: Buffer;
  readonly #ledger: Ledger;
  readonly #log: (line: string) => void;
  readonly #timer: NodeJS.Timeout;
  readonly #stopped = new AbortController();
  #delivering: Promise<void> | undefined;
  #lastProblem: string | undefined;

  /** Throws a `Failure` if the URL or the secret is not valid. */
  constructor(webhook: WebhookSettings, ledger: Ledger, log: (line: string) => void) {
    const given = fromEnvironment({ "approvals.webhook.url": webhook.url, "approvals.webhook.secret": webhook.secret });
    const [url = "", secret = ""] = Object.values(given).map((value) => value.trim());
    const [parsed, key] = [URL.parse(url), SECRET.exec(secret)?.[1]];
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
      throw new Failure("approvals.webhook.url must be an http or https URL, with no user name or password");
    if (key === undefined)
      throw new Failure("approvals.webhook.secret must be whsec_ followed by the output of `openssl rand -base64 32`");
    this.id = digest(parsed.href);
    this.#url = parsed;
    this.#key = Buffer.from(key, "base64");
    this.#ledger = ledger;
    this.#log = log;
    this.#timer = setInterval(() => this.wake(), POLL_MS).unref();
  }

  /** Starts delivering now, without waiting for it. */
  wake(): void {
    if (this.#stopped.signal.aborted) return;
    this.#delivering ??= this.#deliverDue()
      .catch((error: unknown) => this.#report(messageOf(error)))
      .finally(() => {
        this.#delivering = undefined;
      });
  }

  /** Makes one brief last try, since a short-lived process may end right after asking. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    const deadline = setTimeout(() => this.#stopped.abort(), LAST_TRY_MS);
    await this.#delivering;
    this.wake();
    await this.#delivering;
    clearTimeout(deadline);
    this.#stopped.abort();
  }

  async #deliverDue(): Promise<void> {
    while (!this.#stopped.signal.aborted) {
      const claimed = await this.#ledger.announcements.claim(this.id, 2 * TIMEOUT_MS);
      if (claimed.length === 0) return;
      await Promise.all(claimed.map((announcement) => this.#deliver(announcement)));
    }
  }

  /** It is tried again, with growing pauses, for as long as the question or its answer holds. */
  async #deliver(announcement: Announcement): Promise<void> {
    const { tenant, attempt } = announcement;
    const question = await this.#ledger.tenant(tenant).approvals.get(announcement.question);
    const isCurrent = question && question.state !== "expired" && question.expiresAt > this.#ledger.now();
    const problem = isCurrent ? await this.#post(tenant, question) : undefined;
    if (problem) this.#report(`${this.#url.origin} ${problem}; it will be tried again`);
    else this.#lastProblem = undefined;
    await this.#ledger.announcements.settle(
      announcement,
      problem ? Math.min(500 * 2 ** attempt, LONGEST_PAUSE_MS) : undefined,
    );
  }

  /** Resolves to what went wrong, if anything did. */
  async #post(tenant: string, question: StoredQuestion): Promise<string | undefined> {
    const now = Date.now();
    const payload = payloadOf(tenant, question, now);
    const id = `msg_${digest(JSON.stringify([tenant, question.id, payload.type])).slice(0, 32)}`;
    const [timestamp, body] = [String(Math.floor(now / 1000)), JSON.stringify(payload)];
    const signature = createHmac("sha256", this.#key).update(`${id}.${timestamp}.${body}`).digest("base64");
    // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and it then never fires.
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), TIMEOUT_MS);
    try {
      const response = await fetch(this.#url, {
        method: "POST",
        headers: {
          "content-type": "application/json",
          "webhook-id": id,
          "webhook-timestamp": timestamp,
          "webhook-signature": `v1,${signature}`,
        },
        body,
        // A redirect would take the question to a place that the config does not name.
        redirect: "manual",
        signal: AbortSignal.any([request.signal, this.#stopped.signal]),
      });
      await response.body?.cancel();
      return response.ok ? undefined : `answered with status ${response.status}`;
    } catch (error) {
      return `could not be reached (${codeOf((error as Error).cause) ?? "no answer in time"})`;
    } finally {
      clearTimeout(timer);
    }
  }

  #report(problem: string): void {
    if (problem !== this.#lastProblem) this.#log(`a question could not be announced: ${problem}`);
    this.#lastProblem = problem;
  }
}

const senders = new WeakMap<Ledger, Map<string, WebhookSender>>();

/** A reloaded config makes a new guard on the same ledger, so a sender belongs to the ledger and stops when that closes. */
export function senderOn(ledger: Ledger, webhook: WebhookSettings, log: (line: string) => void): WebhookSender {
  const sender = new WebhookSender(webhook, ledger, log);
  const running = senders.get(ledger) ?? new Map<string, WebhookSender>();
  if (!senders.has(ledger))
    ledger.beforeClose(async () => void (await Promise.all(Array.from(running.values(), (one) => one.stop()))));
  // The new one may have another secret.
  void running.get(sender.id)?.stop();
  senders.set(ledger, running.set(sender.id, sender));
  return sender;
}
