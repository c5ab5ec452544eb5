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
import { readJournal, tracesOf } from "../journal.ts";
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

/** The names of a tracked file's servers that the user's own file overrides, and of the copies that are out of date. */
function overriddenIn(
  shared: Document,
  { local, keys, answerFor }: Override,
  { state }: Installation,
): { names: string[]; stale: string[] } {
  const document = readDocument(local.file);
  const traces = tracesOf(readJournal(state).files[local.file]);
  const own = serversOf(document).filter((server) => isUnder(server, keys));
  const originals = serversOf(unwrapServers(shared, new Map()).document);
  const approved = originals.filter(({ name }) => answerFor(name.value) === "approved");
  const namesOf = (servers: readonly Server[]): string[] => servers.map(({ name }) => name.value);
  return { names: namesOf(own), stale: namesOf(staleCopies(document, keys, approved, traces)) };
}

export function checkServers(document: Document, found: HostFile, context: ServerCheckContext): ServerDiagnosis[] {
  const { installation, setup, hooked, overrides, withheld } = context;
  const outOfReach = whyOutOfReach(found, setup);
  const { left } = wrapServers(document, { installation, remote: false, keepsConfig: () => true }, new Map());
  const [locked] = splitLock(
    readLock(lockBeside(installation.config))?.entries ?? [],
    [found.file],
    setup.machine.home,
  );
  const entries = new Map(locked.map((entry) => [keyOf(entry), entry]));
  const reasons = new Map(left.map(({ server, reason }) => [server.node, reason]));
  const override = overrides.find(({ shared }) => shared.file === found.file);
  const { names: overridden = [], stale = [] } = override ? overriddenIn(document, override, installation) : {};
  const diagnoses = serversOf(document)
    .filter(
      ({ name, disabled }) =>
        !disabled && !overridden.includes(name.value) && override?.answerFor(name.value) !== "declined",
    )
    .map((server): ServerDiagnosis => {
      const [name, ownCommand] = [server.name.value, ownProxyOf(server)];
      if (ownCommand) {
        const diagnosis = checkWrapped(server, ownCommand, found, installation, entries);
        const isOwn =
          found.level !== "project" ||
          (ownCommand.node === installation.node && ownCommand.script === installation.script);
        if (diagnosis.status !== "ok") return { name, ...diagnosis };
        return isOwn
          ? { name, ...(withheld.get(name) ?? diagnosis), ownCommand }
          : { name, ...gap("it names another installation", RUN_INIT) };
      }
      if (isProxied(server)) return { name, ...(withheld.get(name) ?? checkHandWrapped(server, found)) };
      const reason = outOfReach ?? reasons.get(server.node);
      const cover = hooked.has(found.host) ? "the hook judges its calls, but its tools are not pinned" : "not guarded";
      if (override && !override.answerFor(name)) return { name, ...gap(cover, approvalAdvice(found.host)) };
      if (reason === undefined) return { name, ...(hooked.has(found.host) ? gap : broken)(cover, RUN_INIT) };
      const fix = reason.includes("--remote") ? "run `toolfence init --remote`" : "start it through `toolfence proxy`";
      return { name, ...gap(`${cover}; ${reason}`, fix) };
    });
  return [
    ...diagnoses,
    ...stale.map((name) => ({
      name,
      ...gap("it has changed or is no longer approved, but the host starts your earlier copy", REVIEW),
    })),
  ];
}
