import path from "node:path";
import { serverEntry } from "../../registry/build.ts";
import { lockedServer } from "../../registry/enforce.ts";
import { changeBetween, type Entry, identityOf } from "../../registry/entry.ts";
import { readLock } from "../../registry/file.ts";
import type { Server } from "../../surface/surface.ts";
import type { Document } from "../edit/document.ts";
import { readDocument } from "../files.ts";
import { type HostFile, type SetupTarget, whyOutOfReach } from "../host-files.ts";
import type { Installation } from "../installation.ts";
import { readJournal, undoLogOf } from "../journal.ts";
import { approvalAdvice, isUnder, type Override, staleCopies } from "../local-overrides.ts";
import type { OwnCommand } from "../own-command.ts";
import { configsOf, isProxied, ownProxyOf, serversOf, targetOf, unwrapServers, wrapServers } from "../servers.ts";
import { withoutOwnProxy } from "../unwrapped-entries.ts";
import { lockBeside, splitLock } from "../user-lock.ts";
import { broken, type Diagnosis, gap, ok, pathFault, RUN_INIT } from "./check.ts";

export interface ServerCheckContext {
  readonly setup: SetupTarget;
  readonly installation: Installation;
  /** The hosts whose hook works, and so judges the calls to any server that has no proxy. */
  readonly hooked: ReadonlySet<string>;
  readonly overrides: readonly Override[];
  readonly withheld: ReadonlyMap<string, Diagnosis>;
}

interface ServerDiagnosis extends Diagnosis {
  readonly name: string;
  /** Set where the wrapper is the user's own, and so safe to start. */
  readonly ownCommand?: OwnCommand;
}

const REVIEW = "review it, then run `toolfence init`";

const keyOf = (entry: Entry): string => `${identityOf(entry)} ${entry.id}`;

/** `entries` are those that the user's lock has for the server's file, by identity. */
function checkWrapped(
  server: Server,
  ownCommand: OwnCommand,
  { level }: HostFile,
  installation: Installation,
  entries: ReadonlyMap<string, Entry>,
): Diagnosis {
  const isUsers = ownCommand.config === installation.config;
  if (level === "project" && !isUsers)
    return broken(`the project's file chooses its guard's config, ${ownCommand.config}`, RUN_INIT);
  const fault = pathFault(ownCommand, installation);
  if (fault) return fault;
  const now = serverEntry(server);
  const [inner = now] = withoutOwnProxy([now], [], { root: ".", servers: [server] }, installation);
  if (isUsers && [now, inner].some((entry) => entries.has(keyOf(entry))))
    return ok("behind the proxy, and as it was locked");
  const locked = lockedServer(path.dirname(ownCommand.config), { name: server.name.value, ...targetOf(server) });
  if (locked?.drift) return broken(`the proxy will not start it: ${locked.drift}`, isUsers ? REVIEW : "lock it again");
  if (!isUsers) return ok(`behind the proxy, under ${ownCommand.config}`);
  const old = [...entries.values()].find(({ id }) => id === now.id);
  return gap(old ? `its entry is not as it was locked: ${changeBetween(old, now)}` : "its entry is not locked", REVIEW);
}

function checkHandWrapped(server: Server, { level }: HostFile): Diagnosis {
  const config = level === "project" && configsOf(server).at(-1);
  return config
    ? gap(`the project chooses its proxy's config, ${config}`, "read that file, or take --config out")
    : ok("behind a proxy command that init did not write");
}

/** The servers of a tracked file that the user's own file overrides, and the copies that are out of date. */
function overriddenIn(shared: Document, override: Override, state: string): Record<"own" | "stale", Server[]> {
  const { local, keys, answerFor } = override;
  const document = readDocument(local.file);
  const originals = serversOf(unwrapServers(shared, new Map()).document);
  const approved = originals.filter(({ name }) => answerFor(name.value) === "approved");
  const stale = staleCopies(document, keys, approved, undoLogOf(readJournal(state).files[local.file]));
  return { own: serversOf(document).filter((server) => isUnder(server, keys)), stale };
}

/** A server that does not go through the proxy. `obstacle` is why `init` cannot wrap it. */
function checkUnwrapped(isHooked: boolean, obstacle: string | undefined, advice: string | undefined): Diagnosis {
  const cover = isHooked ? "the hook judges its calls, but its tools are not pinned" : "not guarded";
  if (advice) return gap(cover, advice);
  if (obstacle === undefined) return isHooked ? gap(cover, RUN_INIT) : broken(cover, RUN_INIT);
  const fix = obstacle.includes("--remote") ? "run `toolfence init --remote`" : "start it through `toolfence proxy`";
  return gap(`${cover}; ${obstacle}`, fix);
}

export function checkServers(document: Document, found: HostFile, context: ServerCheckContext): ServerDiagnosis[] {
  const { installation, setup, hooked, overrides, withheld } = context;
  const { left } = wrapServers(document, { installation, remote: false, keepsConfig: () => true }, new Map());
  const obstacles = new Map(left.map(({ server, reason }) => [server.node, reason]));
  const lock = readLock(lockBeside(installation.config));
  const [locked] = splitLock(lock?.entries ?? [], [found.file], setup.machine.home);
  const entries = new Map(locked.map((entry) => [keyOf(entry), entry]));
  const override = overrides.find(({ shared }) => shared.file === found.file);
  const { own = [], stale = [] } = override ? overriddenIn(document, override, installation.state) : {};
  const overridden = own.map(({ name }) => name.value);

  function diagnose(server: Server): Omit<ServerDiagnosis, "name"> {
    const name = server.name.value;
    const ownCommand = ownProxyOf(server);
    if (ownCommand) {
      const diagnosis = checkWrapped(server, ownCommand, found, installation, entries);
      if (diagnosis.status !== "ok") return diagnosis;
      // The proxy is about to be started for a test, and a project's file could name any program as Node.
      const isOtherNode = found.level === "project" && ownCommand.node !== installation.node;
      if (isOtherNode || ownCommand.script !== installation.script)
        return gap("it names another installation", RUN_INIT);
      return { ...(withheld.get(name) ?? diagnosis), ownCommand };
    }
    if (isProxied(server)) return withheld.get(name) ?? checkHandWrapped(server, found);
    const advice = override && !override.answerFor(name) ? approvalAdvice(found.host) : undefined;
    return checkUnwrapped(hooked.has(found.host), whyOutOfReach(found, setup) ?? obstacles.get(server.node), advice);
  }

  const isStarted = ({ name, disabled }: Server): boolean =>
    !disabled && !overridden.includes(name.value) && override?.answerFor(name.value) !== "declined";
  const started = serversOf(document).filter(isStarted);
  const outdated = gap("it has changed or is no longer approved, but the host starts your earlier copy", REVIEW);
  return [
    ...started.map((server) => ({ name: server.name.value, ...diagnose(server) })),
    ...stale.map(({ name }) => ({ name: name.value, ...outdated })),
  ];
}
