import type { GuardSession } from "../../guard/session.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { refusalSentence } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import { inert } from "../../text/terminal.ts";
import { ExecDoor, type ShellCall } from "../exec/door.ts";
import { type LaunchedCall, launchedCallOf } from "../exec/launcher.ts";
import { AgentPrompts } from "./agent-prompts.ts";
import { type HookCall, type HookEvent, readEvent } from "./event.ts";
import { Guards } from "./guards.ts";
import { type HookInvocation, type HookReply, TEST_SESSION, testVerdict } from "./protocol.ts";
import { printing, replyToFailure, verdictFor } from "./replies.ts";
import { isProxied, withServer } from "./servers.ts";
import { SessionProjects } from "./session-projects.ts";

type Of<Kind> = Extract<HookEvent, { kind: Kind }>;

/** What the guard has at hand for one call. */
interface CallContext extends Omit<ShellCall, "event"> {
  readonly toolset: Toolset;
  readonly launched: LaunchedCall | undefined;
}

const SAME_EVENT_MS = 5_000;

/** What a call and its result have in common. Another hook may change the input between the two, but not the host's id. */
const resultKeyOf = ({ session, callId }: HookEvent, { server, tool, input }: HookCall): string =>
  digest(canonical([session, server ?? null, tool, callId ?? input]));

/** The message of any error but our own might quote the event. */
function reasonFor(error: unknown): string {
  if (!(error instanceof Failure)) return `the guard failed (${(error as Error).name})`;
  return error.message.replace(/[^\n]+/g, (line) => inert(line));
}

async function judgeTestCall(
  { host, call }: Of<"before">,
  session: GuardSession,
  toolset: Toolset,
): Promise<HookReply> {
  const judged = await session.preview(toolset, { tool: call.tool, arguments: call.input });
  const verdict = judged.ok ? judged.value.decision.verdict : "deny";
  const cause = judged.ok ? judged.value.decision.reasons.map(({ id }) => id).join(", ") : judged.refusal.hint;
  return verdictFor(host.hook.dialect, "deny", `${testVerdict(verdict)} (${cause}).`);
}

/** Translates between hosts' hook events and the guard. */
export class HookDoor {
  readonly #guards = new Guards();
  readonly #projects = new SessionProjects();
  readonly exec = new ExecDoor(this.#guards, this.#projects);
  readonly #answered = new Recent<{ flag: string | undefined; at: number; reply: Promise<HookReply> }>(50);
  readonly #agentPrompts = new AgentPrompts();
  readonly #noticed = new Set<string>();

  /** Never rejects. */
  answer(bytes: Uint8Array, invocation: HookInvocation): Promise<HookReply> {
    // A host that also runs another's hooks sends each event twice, and one approval must do for both.
    const key = `${digest(bytes)} ${invocation.config}`;
    const twin = this.#answered.take(key);
    if (twin && twin.flag !== invocation.host && Date.now() - twin.at < SAME_EVENT_MS) return twin.reply;
    const reply = this.#answer(bytes, invocation).catch((error: unknown) =>
      replyToFailure(reasonFor(error), bytes, invocation),
    );
    this.#answered.set(key, { flag: invocation.host, at: Date.now(), reply });
    return reply;
  }

  close(): Promise<void> {
    return this.#guards.close();
  }

  async #answer(bytes: Uint8Array, invocation: HookInvocation): Promise<HookReply> {
    const event = readEvent(bytes, invocation);
    if (!event) return printing(undefined);
    const project = await this.#projects.of(event, invocation);
    const isTest = event.session.startsWith(TEST_SESSION);
    const { open, notices } = await this.#guards.open(invocation.config, project, isTest);
    const session = await open.sessionFor("hook", event, project, invocation);
    if (event.kind === "before" && isTest) {
      this.#projects.forget(event);
      return judgeTestCall(event, session, open.toolsetFor(event, event.call, project));
    }
    let reply: HookReply | undefined;
    if (event.kind === "prompt") {
      if (!this.#agentPrompts.includes(event.typed + event.attached)) await session.notePrompt(event.typed);
      if (event.attached) await session.admit(`${event.host.id}/prompt`, event.attached);
    } else if (event.kind !== "folder") {
      const launched = launchedCallOf(event, event.call, invocation);
      const call = launched?.call ?? (await withServer(event.call, event.host, project));
      const sandboxed = launched !== undefined && (await this.exec.willConfine(event.host, call, open));
      const context = {
        project,
        open,
        session,
        sandboxed,
        launched,
        toolset: open.toolsetFor(event, call, project, sandboxed),
      };
      reply = await (event.kind === "before"
        ? this.#before({ ...event, call }, context)
        : this.#after({ ...event, call }, context));
      if (event.kind === "after") open.noteRan(event, call, project);
    }
    reply ??= printing(event.host.hook.dialect.silence);
    const fresh = notices.filter((notice) => !this.#noticed.has(notice));
    for (const notice of fresh) this.#noticed.add(notice);
    return { ...reply, stderr: reply.stderr + fresh.map((notice) => `toolfence: ${inert(notice)}\n`).join("") };
  }

  async #before(event: Of<"before">, context: CallContext): Promise<HookReply | undefined> {
    const { project, session, toolset, launched } = context;
    const { call, host } = event;
    this.#agentPrompts.note(call);
    if (call.server !== undefined && (await isProxied(call.server, host, project))) return undefined;
    const { dialect } = host.hook;
    const handoff = { handedOff: true, resultKey: resultKeyOf(event, call), hostAsks: dialect.asks };
    const verdict = await session.propose(toolset, { tool: call.tool, arguments: call.input, ...handoff });
    if (verdict.kind === "earlier") throw new Failure("the call was made before");
    if (verdict.kind === "refuse") return verdictFor(dialect, "deny", refusalSentence(verdict.refusal));
    const prompt = verdict.kind === "ask" ? verdict.question.hostPrompt : undefined;
    if (verdict.kind === "ask" && !prompt)
      return verdictFor(dialect, "deny", refusalSentence(verdict.question.refusal));
    const rewrite = launched && (await this.exec.authorize({ ...context, event }, launched, verdict));
    return prompt ? verdictFor(dialect, "ask", prompt) : rewrite ? printing(rewrite) : undefined;
  }

  async #after(event: Of<"after">, context: CallContext): Promise<HookReply | undefined> {
    const { host, call, output, failed, cwd } = event;
    const reply = await this.#admit(event, context);
    if (call.kind === "write" && !failed) this.exec.accept(call, cwd, context.project);
    const notices = context.launched ? await this.exec.settle(context.launched, output) : [];
    const note = notices.length > 0 ? host.hook.sandbox?.note(notices.join("\n"), failed) : undefined;
    return reply ?? (note ? printing(note) : undefined);
  }

  async #admit(event: Of<"after">, { project, session, toolset }: CallContext): Promise<HookReply | undefined> {
    const { call, host, output, failed, declined, isResult } = event;
    const proxied = call.server !== undefined && (await isProxied(call.server, host, project));
    const ending = declined ? "declined" : failed ? "error" : "ok";
    const proposed = { tool: call.tool, arguments: call.input };
    const handoff = proxied
      ? undefined
      : await session.recordEnding(toolset, proposed, resultKeyOf(event, call), ending);
    if (call.kind === "inert") return undefined;
    const { replacement, withholding } = host.hook.dialect;
    const shown = await session.admitResult(toolset, call.tool, call.input, output, failed, {
      // A proxy has masked all that the person did not approve.
      revealsSecrets: proxied || handoff?.revealsSecrets,
      verbatim: !replacement || (call.kind !== "fetch" && call.server === undefined),
    });
    if (shown === output) return undefined;
    if (replacement) return isResult ? printing(replacement(shown)) : undefined;
    const text = typeof shown === "string" ? shown : canonical(shown);
    return withholding && printing(withholding(`The call ran. This is its result, with a secret masked:\n${text}`));
  }
}
