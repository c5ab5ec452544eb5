// The commands with which an operator steps in: reconciling calls that were cut off, and revoking.
import { Argument, type Command } from "commander";
import { localUser } from "../../config/locations.ts";
import { REVOCABLE, type Revocable } from "../../ledger/api/records.ts";
import { allRecords } from "../../ledger/audit/query.ts";
import { describeCall } from "../../ledger/history/describe.ts";
import { mayBeShortened } from "../../ledger/ids.ts";
import { DEFAULT_TENANT, type TenantLedger } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { formatOption } from "../command.ts";
import { type LedgerFlags, ledgerSubcommand } from "../ledger-options.ts";
import { log, print, printJson, requireTerminal } from "../terminal.ts";
import { type AuditFlags, auditSubcommand, onTenants } from "./options.ts";

/** Prints what `find` gives for each tenant, as lines or as one JSON array. */
const listing = <Item>(
  find: (store: TenantLedger) => Promise<Item[]>,
  line: (item: Item) => string,
  none: string,
): ((flags: AuditFlags) => Promise<void>) =>
  onTenants(async (ledger, tenants, flags) => {
    const found = await Promise.all(
      tenants.map(async (tenant) => (await find(ledger.tenant(tenant))).map((item) => ({ tenant, ...item }))),
    );
    const items = found.flat();
    if (flags.format === "json") return printJson(items);
    for (const item of items)
      print(line(item) + (item.tenant === DEFAULT_TENANT ? "" : `  [${inert(item.tenant, 40)}]`));
    if (items.length === 0) print(none);
  });

function reconcile(id: string, outcome: "ok" | "error", flags: LedgerFlags): Promise<void> {
  requireTerminal("reconciling");
  return onTenants(async (ledger) => {
    if (!(await ledger.tenant(flags.tenant).spends.reconcile(id, outcome, localUser())))
      throw new Failure(`no call ${inert(id, 100)} has an unknown outcome; see \`toolfence audit unknown\``);
    print("Recorded.");
  })(flags);
}

/** `toolfence sessions` lists a long name by a short id, but calls are checked against the name. */
async function sessionListedAs({ history }: TenantLedger, id: string): Promise<string> {
  if (!mayBeShortened(id)) return id;
  const { rows } = await history.query({ session: id, limit: 1 });
  return rows[0]?.call?.session ?? id;
}

async function isOnRecord({ audit }: TenantLedger, kind: Revocable, target: string): Promise<boolean> {
  for await (const record of allRecords(audit, { type: "call", text: target }))
    if ((Reflect.get(record, kind) ?? Reflect.get(record, "spend")) === target) return true;
  return false;
}

function revoke(kind: Revocable, given: string, flags: LedgerFlags & { lift?: boolean }): Promise<void> {
  if (given.trim() === "") throw new Failure(`the ${kind} is empty; give it as the records name it`);
  if (flags.lift) requireTerminal("lifting a revocation");
  return onTenants(async (ledger) => {
    const store = ledger.tenant(flags.tenant);
    const { revocations } = store;
    const target = kind === "session" ? await sessionListedAs(store, given) : given;
    const which = `${kind} ${inert(target, 200)}`;
    if (!flags.lift) await revocations.revoke({ kind, target }, localUser());
    else if (!(await revocations.lift({ kind, target }, localUser())))
      throw new Failure(`${which} is not revoked; \`toolfence audit revoked\` lists what is`);
    print(flags.lift ? `New calls under ${which} can run again.` : `No call under ${which} will run.`);
    if (!flags.lift && !(await isOnRecord(store, kind, target)))
      log(`warning: no call on record is under ${which}; check the name, which must be whole, and --tenant`);
  })(flags);
}

export function defineInterventions(audit: Command): void {
  auditSubcommand(audit, "unknown", "list calls that were cut off and may have taken effect")
    .addOption(formatOption())
    .action(
      listing(
        ({ spends }) => spends.unknown(),
        ({ id, startedAt, call }) =>
          `${inert(id)}  ${new Date(startedAt).toISOString().slice(0, 19)}Z  ${describeCall(call)}`,
        "No call has an unknown outcome.",
      ),
    );
  ledgerSubcommand(
    audit,
    "reconcile <id>",
    "record whether a cut-off call took effect",
    "reconcile 01a2ad45898131d4b7ba9f246477cce5 ok",
  )
    .addArgument(new Argument("<outcome>", "whether it took effect").choices(["ok", "error"]))
    .action(reconcile);
  ledgerSubcommand(
    audit,
    "revoke",
    "refuse every call under an authorization, session, subject or policy",
    "revoke subject ci-bot",
  )
    .addArgument(new Argument("<kind>", "what to revoke").choices(REVOCABLE))
    .argument("<target>", "its id, name or version, as the records give it")
    .option("--lift", "instead, let new calls run again")
    .action(revoke);
  auditSubcommand(audit, "revoked", "list what is revoked")
    .addOption(formatOption())
    .action(
      listing(
        ({ revocations }) => revocations.list(),
        ({ kind, target }) => `${kind} ${inert(target)}`,
        "Nothing is revoked.",
      ),
    );
}
