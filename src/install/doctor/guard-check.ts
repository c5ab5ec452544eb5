import fs from "node:fs";
import path from "node:path";
import { type Config, loadConfig } from "../../config/config.ts";
import { stateFault } from "../../config/locations.ts";
import { pinnedTools } from "../../guard/explain.ts";
import { GuardCore } from "../../guard/guard.ts";
import { configWarnings, rulesForOtherServers } from "../../guard/tools/config-warnings.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { type Ledger, openLedger } from "../../ledger/ledger.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { actionOf } from "../../policy/facts.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { counted } from "../../text/words.ts";
import { attempt } from "../change.ts";
import type { SetupTarget } from "../host-files.ts";
import type { Installation } from "../installation.ts";
import { readJournal } from "../journal.ts";
import { broken, type Check, type Diagnosis, gap, ok, RUN_INIT } from "./check.ts";

/** What holds for every host, and by a server's name, what is wrong with its tools. */
interface GuardReport {
  readonly checks: readonly Check[];
  readonly withheld: ReadonlyMap<string, Diagnosis>;
}

/** A config's faults come one to a line. */
function unusableGuard(kind: Check["kind"], error: unknown): GuardReport {
  const fix = "correct that; until then the guard refuses every call";
  const faults = messageOf(error).split("\n");
  return { checks: faults.map((fault) => ({ kind, ...broken(fault, fix) })), withheld: new Map() };
}

/** The tools that are withheld, or refused for a fault in a rule, each with the reason. */
function unusableIn({ config, policies }: GuardCore, toolset: Toolset): (readonly [name: string, reason: string])[] {
  const warnings = configWarnings(config, policies.own, toolset.known());
  const refused = [...toolset.tools].flatMap(([name, { policy }]) => {
    const reason =
      warnings.find(({ blocks }) => blocks.includes(actionOf(policy)))?.text ?? policies.problemsWith(policy)[0];
    return reason ? [[name, reason] as const] : [];
  });
  return [...Array.from(toolset.withheld, ([name, { hint }]) => [name, hint] as const), ...refused];
}

/** For each server that has run, the tools that its proxy would hold back if it listed the same again. */
function withheldTools(guard: GuardCore, servers: Awaited<ReturnType<typeof pinnedTools>>): Map<string, Diagnosis> {
  // Of several with one name, the first is this folder's or the latest.
  const current = servers.filter((one) => servers.find(({ server }) => server === one.server) === one);
  return new Map(
    current.flatMap((pinned) => {
      const toolset = guard.toolset(pinned);
      const unusable = unusableIn(guard, toolset);
      const all = toolset.withheld.size + toolset.tools.size;
      const [name, reason] = unusable[0] ?? [];
      if (!reason) return [];
      const detail = `${unusable.length} of ${counted(all, "tool")} withheld or always refused, such as ${name}`;
      return [[pinned.server, (unusable.length === all ? broken : gap)(detail, reason)] as const];
    }),
  );
}

/** A ledger can open and still take no record, and then every call is refused. */
function requireRoom({ ledger }: Config, { state }: Installation): void {
  const trial = path.join(state, `doctor-${process.pid}`);
  try {
    if (ledger.file !== undefined) fs.accessSync(ledger.file, fs.constants.W_OK);
    fs.mkdirSync(state, { recursive: true, mode: 0o700 });
    fs.writeFileSync(trial, Buffer.alloc(64 * 1024), { flush: true });
  } catch (error) {
    throw stateFault(error);
  } finally {
    if (fs.existsSync(trial)) fs.rmSync(trial);
  }
}

async function openGuard(
  config: Config,
  folder: string,
  installation: Installation,
  listed: readonly string[],
): Promise<GuardReport> {
  let kind: Check["kind"] = "ledger";
  let ledger: Ledger | undefined;
  try {
    ledger = await openLedger(config.ledger);
    requireRoom(config, installation);
    const diagnosis = (await ledger.tenant(DEFAULT_TENANT).history.hasLoss())
      ? gap("the ledger has lost records", "`toolfence audit verify` says which")
      : ok("the ledger opens, and has room");
    kind = "config";
    const guard = await GuardCore.open({ config, ledger, dry: true });
    const pinned = await pinnedTools(ledger.tenant(DEFAULT_TENANT).pins, folder);
    const servers = [...listed, ...pinned.map(({ server }) => server), ...HOOKED_HOSTS.map(({ id }) => id)];
    const strays = rulesForOtherServers(config, guard.policies.own, servers).map(
      (text): Check => ({ kind: "config", ...gap(text, "correct it, or set may_be_absent for it in tools") }),
    );
    const withheld = config.mode === "enforce" ? withheldTools(guard, pinned) : new Map();
    return { checks: [{ kind: "ledger", ...diagnosis }, ...strays], withheld };
  } catch (error) {
    return unusableGuard(kind, error);
  } finally {
    await ledger?.close();
  }
}

function diagnoseConfig({ mode, preset, scope, notices }: Config, { state }: Installation): Diagnosis[] {
  const journal = attempt(() => readJournal(state));
  if (journal instanceof Failure) return [broken(journal.message, "correct that, then run `toolfence init`")];
  const shared = journal.names.filter((name) => scope.names.includes(name));
  return [
    mode === "enforce"
      ? ok(`the config sets the ${preset} policy, in enforce mode`)
      : gap("observe mode refuses nothing", 'run `toolfence suggest`, then set mode = "enforce"'),
    ...(shared.length > 0 ? [gap(`every project may act on ${shared.join(", ")}`, RUN_INIT)] : []),
    ...notices.map(ok),
  ];
}

/** `listed` are the names of the servers in the hosts' files. */
export async function checkGuard(
  { project }: SetupTarget,
  installation: Installation,
  listed: readonly string[],
): Promise<GuardReport> {
  try {
    const config = await loadConfig(undefined, project);
    const place = { kind: "config", file: config.file } as const;
    const own = diagnoseConfig(config, installation).map((diagnosis) => ({ ...place, ...diagnosis }));
    const { checks, withheld } = await openGuard(config, project ?? process.cwd(), installation, listed);
    return { checks: [...own, ...checks], withheld };
  } catch (error) {
    return unusableGuard("config", error);
  }
}
