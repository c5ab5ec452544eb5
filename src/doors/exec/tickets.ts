import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { sandboxFolder } from "../../config/locations.ts";
import type { Project } from "../../guard/paths/project.ts";
import type { CommandGrant } from "../../sandbox/grant.ts";
import { expand } from "../../sandbox/profile.ts";
import { digest } from "../../text/digest.ts";
import { orAbsent } from "../../text/failure.ts";
import { DAY_MS, removeOlderThan } from "../../undo/stamps.ts";

/** Carries a command's authorization from the hook, which judged it, to the launcher, which runs it. */
export interface Ticket {
  readonly command: string;
  /** Absent in observe mode, and where no sandbox can be made: the command then runs as it is. */
  readonly grant: CommandGrant | undefined;
  /** Whether the guard judged it as sandboxed. It then runs in the sandbox or not at all. */
  readonly sandboxed: boolean;
  /** Whether known secrets are taken out of its output on the way to the host. */
  readonly masks?: boolean;
  /** Whether the host asks the person about it first, so that its start is the first sign of a yes. */
  readonly asked?: boolean;
  readonly session: string;
  readonly project: Project;
  /** Its id in the record. */
  readonly callId: string | undefined;
}

/** A host may show its question for hours before the command runs. */
const KEPT_MS = DAY_MS;
const [ISSUED, SPENT] = [".json", ".spent"];
/** Ends the name of a file that holds the text of a command which is about to run. Equal commands have one each. */
export const ANNOUNCED = ".line";

export const ticketFolder = (): string => path.join(sandboxFolder(), "tickets");

export const ticketId = (session: string, command: string): string => digest(`${session}\n${command}`).slice(0, 32);
export const TICKET_ID = "[\\da-f]{32}";

function fileOf(id: string, ending: string): string {
  return path.join(ticketFolder(), id.replace(/[^\da-f]/g, "") + ending);
}

const read = (file: string): Ticket | undefined => orAbsent(() => JSON.parse(fs.readFileSync(file, "utf8")) as Ticket);

/** Tickets are files, so that they outlast the daemon, and so that a launcher can look for one without starting Node. */
export function issueTicket(id: string, ticket: Ticket, announce: boolean): void {
  fs.mkdirSync(ticketFolder(), { recursive: true, mode: 0o700 });
  fs.rmSync(fileOf(id, SPENT), { force: true });
  fs.writeFileSync(fileOf(id, ISSUED), JSON.stringify(ticket), { mode: 0o600 });
  if (announce) fs.writeFileSync(fileOf(id, `-${randomUUID()}${ANNOUNCED}`), `${ticket.command}\0`, { mode: 0o600 });
}

/** Only the first to ask gets a ticket. */
export function spendTicket(id: string): Ticket | undefined {
  return orAbsent(() => {
    fs.renameSync(fileOf(id, ISSUED), fileOf(id, SPENT));
    return read(fileOf(id, SPENT));
  });
}

/** For where the state folder is read-only. */
export const readTicket = (id: string): Ticket | undefined => read(fileOf(id, ISSUED));
export const readSpentTicket = (id: string): Ticket | undefined => read(fileOf(id, SPENT));

/** A host reports a background command as soon as it has started it, so its ticket may still be needed. */
export function withdrawTicket(id: string, mayStillStart: boolean): void {
  if (mayStillStart && fs.existsSync(fileOf(id, ISSUED))) return;
  const [own, other] = expand(fileOf(id, `-*${ANNOUNCED}`));
  if (own) fs.rmSync(own, { force: true });
  if (!other) for (const ending of [ISSUED, SPENT]) fs.rmSync(fileOf(id, ending), { force: true });
}

export const removeOldTickets = (): void => removeOlderThan(KEPT_MS, ticketFolder());
