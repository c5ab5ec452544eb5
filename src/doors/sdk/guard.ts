import * as z from "zod";
import { type Config, loadConfig, resolveConfig } from "../../config/config.ts";
import { settingsSchema } from "../../config/schema.ts";
import { type Question, viewOf } from "../../guard/approvals/views.ts";
import { GuardCore } from "../../guard/guard.ts";
import { accept, type Result } from "../../kernel/refusal.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import type { Guard, GuardOptions } from "./api.ts";
import { guardInternals } from "./internals.ts";
import { answerOf, checkedApprover, requireAwaited, warnOfMisspelt } from "./options.ts";
import { openSession } from "./session.ts";
import { administrationOf, checkedLocation } from "./store.ts";
import { ToolsetCache } from "./toolset-cache.ts";

async function configFrom(given: GuardOptions["config"] = {}): Promise<Config> {
  if (typeof given === "string") return loadConfig(given);
  requireAwaited("config", given);
  const parsed = settingsSchema.safeParse(given);
  if (!parsed.success) throw new Failure(`the config is not valid:\n${z.prettifyError(parsed.error)}`);
  return resolveConfig(parsed.data);
}

const warn = (line: string): void => console.warn(`toolfence: ${line}`);

const INLINE_POLICIES = "<cedar>";

function questionsOn({ ledger }: GuardCore): Pick<Guard, "questions" | "question" | "answer"> {
  return {
    questions: async (tenant = DEFAULT_TENANT) => (await ledger.tenant(tenant).approvals.pending()).map(viewOf),
    async question(id, tenant = DEFAULT_TENANT): Promise<Question | undefined> {
      const found = await ledger.tenant(tenant).approvals.get(String(id));
      return found && viewOf(found);
    },
    async answer(id, answer, approver): Promise<Result<Question>> {
      const { by, groups } = checkedApprover({ ...approver });
      const { approvals } = ledger.tenant(approver.tenant ?? DEFAULT_TENANT);
      // The ledger refuses a word that is no choice, so a slip such as "yes" leaves the question open.
      const given = typeof answer === "string" ? answer : answerOf(answer);
      const answered = await approvals.answer(String(id), given, by, groups);
      return answered.ok ? accept(viewOf(answered.value)) : answered;
    },
  };
}

/** One for the life of the process. Rejects on a config or policy that is not valid, or a ledger that cannot be opened. */
export async function createGuard(options: GuardOptions = {}): Promise<Guard> {
  const { cedar, store, log = warn } = options;
  warnOfMisspelt("guard", options, log);
  const misplaced = Object.keys(options).find((key) => Object.hasOwn(settingsSchema.shape, key));
  if (misplaced) log(`a guard has no option "${misplaced}", so it is ignored; put it inside "config"`);
  if (cedar !== undefined && typeof cedar !== "string") throw new Failure("cedar takes the text of the policies");
  const written = await configFrom(options.config);
  const policies = [...written.policies];
  if (cedar !== undefined) policies.push({ name: INLINE_POLICIES, text: cedar.replace(/^\uFEFF/, ""), inline: true });
  const ledger = store ? { ...checkedLocation(store), retentionDays: written.ledger.retentionDays } : written.ledger;
  const core = await GuardCore.open({ config: { ...written, policies, ledger }, log });
  const toolsets = new ToolsetCache(core, log);
  const guard: Guard = {
    ...administrationOf(core.ledger),
    ...questionsOn(core),
    session: (caller) => openSession(core, toolsets, log, caller),
  };
  guardInternals.set(guard, { core, log });
  return guard;
}
