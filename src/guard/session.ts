import { type Refusal, type Result, refusalSentence } from "../kernel/refusal.ts";
import { parseArguments } from "../kernel/request.ts";
import type { Resource } from "../kernel/scope.ts";
import type { Activity, CallFacts } from "../ledger/api/records.ts";
import type { Handoff } from "../ledger/stores/handoffs.ts";
import type { Grant } from "../lineage/grants.ts";
import type { Coverage } from "../lineage/session.ts";
import { Failure } from "../text/failure.ts";
import type { Json, JsonObject } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { HostQuestions } from "./approvals/host-questions.ts";
import { sessionAnswers } from "./approvals/session-answers.ts";
import type { DryRun } from "./approvals/views.ts";
import type { TaskLimits } from "./authority.ts";
import { maskAndClean } from "./content/clean.ts";
import { earlyFacts, factsOf, forRecord } from "./facts.ts";
import { type HostEnding, handOffQuestion, handOffRun, recordEnding } from "./handoff.ts";
import { type JudgedCall, judge, type ModelCall } from "./judge.ts";
import { namedPath } from "./paths/folders.ts";
import { authorize, type NextStep, type ProposedCall, withRememberedAnswer } from "./pipeline.ts";
import { dryRun, revocationOf, usableTools } from "./preview.ts";
import { AuthorizedRun, admitOutput, maskedFor, type RunParts } from "./run.ts";
import type { Services } from "./services.ts";
import { readToolset } from "./tools/reads.ts";
import type { Toolset } from "./tools/toolset.ts";
import { noteEnd } from "./work/recording.ts";

/** `judged` is what the call was found to do. Only observe mode runs a call without it. */
export type CallVerdict =
  (NextStep & { readonly judged?: JudgedCall }) | { readonly kind: "refuse"; readonly refusal: Refusal };

/** A failure names its cause and place. Any other error is a bug, whose message might quote an argument. */
const refusalForError = (error: unknown): Refusal =>
  error instanceof Failure
    ? { fence: "ledger", code: "LEDGER_UNAVAILABLE", hint: error.message }
    : {
        fence: "authorization",
        code: "INTERNAL_ERROR",
        hint: `the guard failed (${error instanceof Error ? error.name : "unknown error"})`,
      };

/** For a call that is judged again only to describe it, which needs no snapshot. */
const withoutInspection = (services: Services): Services => ({ ...services, local: undefined });

function argumentsOf(call: ModelCall): JsonObject | undefined {
  const args = parseArguments(call.arguments);
  return args.ok ? args.value : undefined;
}

/** One caller's conversation with the guard. Doors hand their calls, prompts and results to it. */
export class GuardSession {
  readonly questions: HostQuestions;
  readonly #services: Services;
  #lastLoggedFault: string | undefined;

  constructor(services: Services) {
    this.questions = new HostQuestions(services);
    this.#services = services;
  }

  get coverage(): Coverage {
    return this.#services.lineage.coverage;
  }

  /** Never rejects. Unless the verdict is `run`, the tool must not run; either way the call is on record. */
  async propose(toolset: Toolset, proposal: ProposedCall): Promise<CallVerdict> {
    const services = this.#services;
    let judged: JudgedCall | undefined;
    const refused = (refusal: Refusal): Promise<CallVerdict> =>
      this.#refuse(
        judged
          ? factsOf(services, judged)
          : earlyFacts(services, toolset.server, proposal.tool, toolset, argumentsOf(proposal)),
        refusal,
      );
    try {
      const judgement = await judge(services, toolset, proposal);
      if (!judgement.ok && services.config.mode === "observe")
        return await this.#letThrough(toolset, proposal, judgement.refusal);
      if (!judgement.ok) return refused(judgement.refusal);
      judged = judgement.value;
      const step = await authorize(services, judged, proposal);
      if (!step.ok) return refused(step.refusal);
      const [next, key] = [step.value, proposal.resultKey];
      if (key && next.kind === "run") await handOffRun(services, key, judged);
      if (key && next.kind === "ask" && next.question.hostPrompt) {
        await handOffQuestion(services, key, judged, next.question);
        await this.assumeRan(toolset, proposal);
      }
      return { judged, ...next };
    } catch (error) {
      return refused(refusalForError(error));
    }
  }

  /** What the policy says of a call. It asks, spends and records nothing, and lets nothing run. */
  async preview(toolset: Toolset, call: ModelCall): Promise<Result<JudgedCall>> {
    const judged = await judge(this.#services, toolset, call);
    return judged.ok ? withRememberedAnswer(this.#services, judged.value) : judged;
  }

  /** `preview`, with limits and revocations too, as a host program sees it. */
  dryRun(toolset: Toolset, call: ModelCall): Promise<DryRun> {
    return dryRun(this.#services, toolset, call);
  }

  /** Why this caller may do nothing at all, if so. */
  revocation(): Promise<Refusal | undefined> {
    return revocationOf(this.#services);
  }

  /** Whether this call would be refused outright. Observe mode refuses nothing. */
  async wouldRefuse(toolset: Toolset, call: ModelCall): Promise<boolean> {
    return this.#services.config.mode === "enforce" && (await this.dryRun(toolset, call)).verdict === "deny";
  }

  /** The names of the tools of which some call could run for this caller. A door lists no others. */
  usableTools(toolset: Toolset): Promise<Set<string>> {
    return usableTools(this.#services, toolset);
  }

  /** A server's resources and prompts, as a toolset to `propose` a `readCall` to. */
  readsOf(server: { readonly name: string; readonly folder: string }): Toolset {
    return readToolset(this.#services, server);
  }

  /** For a call that runs with no authorization, as after a host's own prompt. What it writes must never vouch later. */
  async assumeRan(toolset: Toolset, call: ModelCall): Promise<void> {
    const { tracker, lineage } = this.#services;
    const judged = await judge(withoutInspection(this.#services), toolset, call);
    const [tool, args] = [toolset.tools.get(call.tool), argumentsOf(call)];
    if (!tool || !args) return;
    const tracked = { server: toolset.server, tool: call.tool, profile: tool.profile, args };
    await tracker.noteCall(lineage, tracked, judged.ok ? judged.value.assessment : undefined);
  }

  /** Records how a call ended that a host ran itself, and gives its hand-off if it was proposed under this `resultKey`. */
  recordEnding(toolset: Toolset, call: ModelCall, resultKey: string, ending: HostEnding): Promise<Handoff | undefined> {
    const services = this.#services;
    return recordEnding(services, resultKey, ending, async () => {
      const judged = await judge(withoutInspection(services), toolset, call).catch(() => undefined);
      return judged?.ok
        ? factsOf(services, judged.value)
        : earlyFacts(services, toolset.server, call.tool, toolset, argumentsOf(call));
    });
  }

  /** Adds to a call's record what its sandbox saw. A program chose these names, so they may hold a secret. */
  noteActivity(callId: string, { contacted, blocked, exitCode }: Activity): Promise<void> {
    const shown = (text: string): string => inert(this.#services.secrets.redact(text), 1000);
    return this.#services.store.spends.noteActivity(callId, {
      exitCode,
      contacted: contacted?.map(shown),
      blocked: blocked?.map(({ kind, target, reason }) => ({ kind, target: shown(target), reason: shown(reason) })),
    });
  }

  /** Records what a call changed that was handed off, and whose result nobody will report. Never rejects. */
  noteChanges(id: string): Promise<void> {
    return noteEnd(this.#services, id);
  }

  /** Records a call that the door refused before proposing it. */
  async refuseEarly(server: string, tool: string, refusal: Refusal): Promise<void> {
    await this.#refuse(earlyFacts(this.#services, server, tool), refusal);
  }

  /** Only for what the user typed. */
  async notePrompt(prompt: string): Promise<void> {
    const { tracker, lineage, local } = this.#services;
    await local?.work.warmUp();
    const { project } = lineage;
    // With no project, the one who prompts may be a customer, to whom this machine's files do not belong.
    return tracker.notePrompt(lineage, prompt, (written) =>
      project === undefined ? undefined : namedPath(written, project),
    );
  }

  /** All that the person has approved for the rest of this session. */
  async grants(): Promise<Grant[]> {
    return (await sessionAnswers(this.#services)).flatMap(({ grants }) => grants);
  }

  /** Only for a value that the host itself knows to be right. */
  vouch(resource: Resource, server: string): Promise<void> {
    return this.#services.tracker.noteHostValue(this.#services.lineage, resource, server);
  }

  /** The output of a call whose run the door no longer holds, cleaned and remembered. That of an unknown tool is untrusted. */
  admitResult(
    toolset: Toolset,
    name: string,
    args: JsonObject,
    output: Json,
    failed: boolean,
    terms: Pick<RunParts, "revealsSecrets" | "verbatim"> = {},
  ): Promise<Json> {
    const tool = toolset.tools.get(name);
    const call = tool && { server: toolset.server, tool: name, profile: tool.profile, args };
    return admitOutput(
      this.#services,
      { call, settings: tool?.settings, source: `${toolset.server}/${name}`, ...terms },
      output,
      failed,
    );
  }

  /** Anything else that reaches the model, such as a resource: cleaned, and remembered as untrusted. */
  admit(source: string, content: Json): Promise<Json> {
    return admitOutput(this.#services, { source }, content, false);
  }

  /** The content fence alone. */
  clean(content: Json): Json {
    return maskAndClean(content, (json) => this.mask(json)).value;
  }

  /** For a command's output, which the door passes on itself. Nothing is shown yet of a line that may end in half a secret. */
  maskOutput(text: string, isUnfinished: boolean): string {
    return isUnfinished && this.#services.secrets.mayEndInSecret(text) ? "" : this.mask(text);
  }

  /** Known secrets and keys alone are taken out. */
  mask<T extends Json>(content: T): T {
    return maskedFor(this.#services, content);
  }

  /** A sub-agent shares this session's lineage and limits, and can be given only less than it has. */
  delegate(agent: string, task: TaskLimits): GuardSession {
    return new GuardSession({ ...this.#services, authority: this.#services.authority.delegate(agent, task) });
  }

  async #refuse(facts: CallFacts, refusal: Refusal): Promise<CallVerdict> {
    const { fence, code, field, hint } = refusal;
    if ((code === "LEDGER_UNAVAILABLE" || code === "INTERNAL_ERROR") && hint !== this.#lastLoggedFault) {
      this.#lastLoggedFault = hint;
      this.#services.log(`calls are refused: ${hint}`);
    }
    // A field is made of the call's own keys.
    const shown = field ? { ...refusal, field: inert(this.#services.secrets.redact(field), 300) } : refusal;
    const message = forRecord(this.#services, refusalSentence(shown));
    await this.#services.store.spends.refused({ ...facts, message }, { verdict: "deny", fence, code });
    return { kind: "refuse", refusal: shown };
  }

  /** Observe mode, for a call that cannot be authorized. It still runs only once it is on record. */
  async #letThrough(toolset: Toolset, proposal: ProposedCall, { fence, code }: Refusal): Promise<CallVerdict> {
    const [services, { tool, resume }] = [this.#services, proposal];
    await this.assumeRan(toolset, proposal);
    await services.store.spends.observed({
      ...earlyFacts(services, toolset.server, tool, toolset, argumentsOf(proposal)),
      wouldHave: { verdict: "deny", fence, code },
    });
    if (proposal.resultKey) await handOffRun(services, proposal.resultKey);
    const parts = {
      source: `${toolset.server}/${tool}`,
      settings: toolset.tools.get(tool)?.settings,
      continues: resume && { state: resume.state },
    };
    return { kind: "run", run: new AuthorizedRun(services, parts) };
  }
}
