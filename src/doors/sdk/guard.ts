import * as z from "zod";
import { type Config, loadConfig, resolveConfig } from "../../config/config.ts";
import { settingsSchema } from "../../config/schema.ts";
import { GuardCore } from "../../guard/guard.ts";
import { Failure } from "../../text/failure.ts";
import type { Guard, GuardOptions } from "./api.ts";
import { guardParts } from "./internals.ts";
import { warnOfMisspelt } from "./options.ts";
import { openSession } from "./session.ts";
import { administrationOf, checkedLocation } from "./store.ts";
import { ToolsetCache } from "./toolset-cache.ts";

async function configFrom(given: GuardOptions["config"] = {}): Promise<Config> {
  if (typeof given === "string") return loadConfig(given);
  const parsed = settingsSchema.safeParse(given);
  if (!parsed.success) throw new Failure(`the config is not valid:\n${z.prettifyError(parsed.error)}`);
  return resolveConfig(parsed.data);
}

const warn = (line: string): void => console.warn(`toolfence: ${line}`);

/** One for the life of the process. Rejects on a config or policy that is not valid, or a ledger that cannot be opened. */
export async function createGuard(options: GuardOptions = {}): Promise<Guard> {
  const { config: given, store, log = warn } = options;
  warnOfMisspelt("guard", options, log);
  const config = await configFrom(given);
  const core = await GuardCore.open({ config: store ? { ...config, ledger: checkedLocation(store) } : config, log });
  const toolsets = new ToolsetCache(core);
  const guard: Guard = {
    ...administrationOf(core.ledger),
    session: (caller) => openSession(core, toolsets, log, caller),
  };
  guardParts.set(guard, { core, log });
  return guard;
}
