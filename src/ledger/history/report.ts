import { isLoopback } from "../../knowledge/endpoints.ts";
import { isWithin } from "../../text/within.ts";
import { counted } from "../../text/words.ts";
import type { HistoryRow, LoggedCall } from "../api/history.ts";
import type { LoggedChange } from "../api/records.ts";
import { mayHaveRun, NOT_JUDGED } from "./describe.ts";

/** A place outside the machine that calls reached. */
export interface Contact {
  /** A host, or an address, account or repository. */
  readonly destination: string;
  /** `contacted` is a connection that the sandbox saw. It cannot see what was sent. */
  readonly how: "sent to" | "fetched from" | "contacted";
  /** The tool of the first such call, as `server/tool`. */
  readonly via: string;
  /** The places of the calls' rows. */
  readonly calls: number[];
}

export interface ChangedFile extends LoggedChange {
  /** The places of the calls' rows. */
  readonly calls: number[];
}

/** The answers to what a person asks first about a session. Calls are oldest first. */
export interface SessionReport {
  /** Each file's change over the whole session, deletions first, leaving out calls that were undone. */
  readonly files: readonly ChangedFile[];
  /** Paths that calls wrote to or deleted and that no snapshot holds, such as those outside the project. */
  readonly otherWrites: readonly string[];
  readonly contacts: readonly Contact[];
  readonly stopped: readonly HistoryRow[];
  /** The calls that ran although the guard had not allowed them: in observe mode, or because a host went ahead. */
  readonly unenforced: readonly HistoryRow[];
  /** The calls that ran after a person said yes. */
  readonly approved: readonly HistoryRow[];
  /** Says so if `files` and `contacts` may lack a call, because its host asked about it and reported nothing. */
  readonly caveat: string | undefined;
}

const hostOf = (text: string): string | undefined => (URL.canParse(text) && new URL(text).hostname) || undefined;

const isLocal = (host: string): boolean => isLoopback(hostOf(`http://${host}`) ?? host);
const withoutPort = (host: string): string => host.replace(/:\d+$/, "");

/** Where a call reached outside the machine, going by what it named and what the sandbox saw. */
export function contactsOf(call: LoggedCall): Omit<Contact, "calls">[] {
  if (call.status !== "ran") return [];
  const sends = call.effects.includes("send") || call.effects.includes("pay");
  const found = new Map<string, Contact["how"]>();
  const contacted = call.contacted ?? [];
  // A host that was blocked on one port may have been reached on another.
  const blocked = new Set(call.blocked?.map(({ target }) => withoutPort(target)));
  for (const host of contacted) blocked.delete(withoutPort(host));
  // Only a host is judged so: an account number can read as a loopback address.
  const unreached = new Set<string>();
  const note = (name: string, how: Contact["how"], isHost: boolean): void => {
    if (found.get(name) !== "sent to") found.set(name, how);
    if (isHost && (blocked.has(name) || isLocal(name))) unreached.add(name);
  };
  for (const host of contacted) note(host.replace(/:(?:80|443)$/, ""), "contacted", true);
  for (const { kind, value, fetchOnly } of call.destinations) {
    const isHost = kind === "url" || kind === "host";
    if (isHost || (sends && kind !== "path"))
      note((kind === "url" && hostOf(value)) || value, sends && !fetchOnly ? "sent to" : "fetched from", isHost);
  }
  if (sends && found.size === 0) found.set(`a destination that ${call.server}/${call.tool} did not name`, "sent to");
  if (contacted.length === 0)
    for (const fetcher of call.fetchers ?? []) found.set(`${fetcher}'s usual server`, "fetched from");
  return [...found]
    .filter(([name]) => !unreached.has(name))
    .map(([destination, how]) => ({ destination, how, via: `${call.server}/${call.tool}` }));
}

function otherWritesOf({ status, outcome, command, changed, project, destinations }: LoggedCall): string[] {
  // A tool that fails has written nothing, but a command may have.
  if (status !== "ran" || (outcome === "error" && !command)) return [];
  // Within the project, commands write build output all the time. Only an edit that the snapshot missed is news.
  const isMissedEdit = outcome === "ok" && !command && !changed?.length;
  return destinations
    .filter(({ value, written }) => written && (isMissedEdit || !project || !isWithin(value, project)))
    .map(({ value }) => value);
}

export const wasStopped = ({ status, blocked }: LoggedCall): boolean => status !== "ran" || Boolean(blocked?.length);

const ranUnenforced = ({ wouldHave, reasons }: LoggedCall): boolean =>
  Boolean(wouldHave ?? reasons?.includes(NOT_JUDGED));

export const isNotable = (call: LoggedCall): boolean =>
  wasStopped(call) ||
  ranUnenforced(call) ||
  Boolean(call.answer ?? call.changed?.length) ||
  contactsOf(call).length + otherWritesOf(call).length > 0;

/** A file that the session made and then removed is no change. */
function netChange(first: LoggedChange["change"], last: LoggedChange["change"]): LoggedChange["change"] | undefined {
  if (first === "added") return last === "deleted" ? undefined : "added";
  return last === "deleted" ? "deleted" : "modified";
}

/** `rows` are oldest first. */
export function reportOn(rows: readonly HistoryRow[]): SessionReport {
  const files = new Map<string, { first: LoggedChange["change"]; last: LoggedChange["change"]; calls: number[] }>();
  const contacts = new Map<string, Contact>();
  for (const { place, call } of rows) {
    for (const { path, change } of (!call?.undone && call?.changed) || []) {
      const file = files.get(path) ?? { first: change, last: change, calls: [] };
      file.calls.push(place);
      files.set(path, { ...file, last: change });
    }
    for (const found of call ? contactsOf(call) : []) {
      const key = `${found.how} ${found.destination}`;
      const contact = contacts.get(key) ?? { ...found, calls: [] };
      contact.calls.push(place);
      contacts.set(key, contact);
    }
  }
  const netChanges = [...files].flatMap(([path, { first, last, calls }]) => {
    const change = netChange(first, last);
    return change ? [{ path, change, calls }] : [];
  });
  const unreported = rows.filter(({ call }) => call && mayHaveRun(call)).length;
  const caveat = `The host reported no result for ${counted(unreported, "call")} that it asked about. One that was approved may have run.`;
  return {
    files: netChanges.sort((a, b) => Number(b.change === "deleted") - Number(a.change === "deleted")),
    otherWrites: [...new Set(rows.flatMap(({ call }) => (call ? otherWritesOf(call) : [])))],
    contacts: [...contacts.values()].sort((a, b) => Number(b.how === "sent to") - Number(a.how === "sent to")),
    stopped: rows
      .filter(({ call }) => call && wasStopped(call))
      .map((row) => (row.call?.status === "ran" ? { ...row, label: "blocked" } : row)),
    unenforced: rows.filter(({ call }) => call && ranUnenforced(call)),
    approved: rows.filter(({ call }) => call?.status === "ran" && call.answer),
    caveat: unreported > 0 ? caveat : undefined,
  };
}
