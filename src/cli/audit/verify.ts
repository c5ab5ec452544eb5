import type { Command } from "commander";
import { localUser, stateFolder } from "../../config/locations.ts";
import { readTextFile } from "../../config/read-file.ts";
import type { Verification } from "../../ledger/api/records.ts";
import { type Checkpoint, checkpointReader, signCheckpoint } from "../../ledger/audit/verify.ts";
import { KeyRing, readPublicKeys } from "../../ledger/keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { LOSS } from "../../ledger/loss.ts";
import type { TenantLedger } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { EXIT, formatOption } from "../command.ts";
import { log, print, printJson, requireTerminal } from "../terminal.ts";
import { type AuditFlags, auditSubcommand, onTenants } from "./options.ts";

type VerifyFlags = AuditFlags & { readonly checkpoints?: string; readonly keys?: string };
type TenantResult = Verification & { readonly tenant: string };

function readCheckpoints({ checkpoints: file, keys, tenant }: VerifyFlags): Checkpoint[] {
  if (file === undefined && keys !== undefined)
    throw new Failure("--keys is for checking --checkpoints; give both, or neither");
  if (file === undefined) return [];
  const read = checkpointReader(keys === undefined ? new KeyRing(stateFolder()).publicKeys() : readPublicKeys(keys));
  const checkpoints = readTextFile(file)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      const checkpoint = line.trim() === "" ? undefined : read(line.trim());
      if (checkpoint?.ok === false)
        throw new Failure(`${file}:${index + 1}: not a checkpoint that can be trusted: ${checkpoint.refusal.hint}`);
      return checkpoint && (tenant === undefined || checkpoint.value.tenant === tenant) ? [checkpoint.value] : [];
    });
  if (checkpoints.length === 0)
    throw new Failure(`${file} holds no checkpoint to check; make one with \`toolfence audit checkpoint\``);
  return checkpoints;
}

/** A tenant that only a checkpoint names is checked too: all of its records may have been deleted. */
async function verifyAll(
  ledger: Ledger,
  tenants: readonly string[],
  checkpoints: readonly Checkpoint[],
): Promise<TenantResult[]> {
  const results: TenantResult[] = [];
  for (const tenant of new Set([...tenants, ...checkpoints.map((checkpoint) => checkpoint.tenant)])) {
    const expected = checkpoints.flatMap((checkpoint) => (checkpoint.tenant === tenant ? checkpoint.heads : []));
    results.push({ tenant, ...(await ledger.tenant(tenant).audit.verify(expected)) });
  }
  return results;
}

const faultLines = (results: readonly TenantResult[]): string[] =>
  results.flatMap(({ tenant, faults }) =>
    faults.map(({ chain, seq, problem }) => inert(`tenant ${tenant}, chain ${chain}, record ${seq}: ${problem}`)),
  );

async function verify(ledger: Ledger, tenants: readonly string[], flags: VerifyFlags): Promise<void> {
  const checkpoints = readCheckpoints(flags);
  const results = await verifyAll(ledger, tenants, checkpoints);
  const faults = faultLines(results);
  if (faults.length > 0) process.exitCode = EXIT.refused;
  if (flags.format === "json") return printJson({ ok: faults.length === 0, tenants: results });
  if (faults.length > 0) {
    print([...faults, `The audit log in ${ledger.place} is broken.`].join("\n"));
    if (faults.some((fault) => fault.endsWith(LOSS)))
      print("Restore a backup, or run `toolfence audit acknowledge` to go on without the lost records.");
    return;
  }
  const records = results.reduce((sum, result) => sum + result.records, 0);
  const chains = results.flatMap(({ heads }) => heads).length;
  print(`The audit log is whole: ${counted(records, "record")} in ${counted(chains, "chain")}.`);
  for (const { tenant, losses } of results)
    for (const time of losses) print(inert(`Earlier records of tenant ${tenant} were found to be lost at ${time}.`));
  for (const { tenant, pruned } of results)
    for (const { chain, seq } of pruned)
      print(inert(`Pruned, and so not checked: tenant ${tenant}, chain ${chain}, up to record ${seq}.`));
  if (checkpoints.length > 0) print(`Nothing that remains contradicts ${counted(checkpoints.length, "checkpoint")}.`);
}

async function checkpoint(ledger: Ledger, tenants: readonly string[]): Promise<void> {
  const results = await verifyAll(ledger, tenants, []);
  const faults = faultLines(results);
  if (faults.length > 0) {
    process.exitCode = EXIT.refused;
    return log(`the audit log is broken, so nothing was signed: ${faults[0]}`);
  }
  if (results.length === 0) return log(`no records in ${ledger.place}, so nothing was signed`);
  const key = new KeyRing(stateFolder()).signingKey();
  for (const { tenant, heads } of results)
    print(signCheckpoint({ tenant, time: new Date(ledger.now()).toISOString(), heads }, key));
}

async function acknowledge(ledger: Ledger, tenants: readonly string[]): Promise<void> {
  requireTerminal("acknowledging a loss");
  const stores: TenantLedger[] = [];
  for (const tenant of tenants) if (await ledger.tenant(tenant).history.hasLoss()) stores.push(ledger.tenant(tenant));
  for (const { audit } of stores) await audit.acknowledgeLosses(localUser());
  print(stores.length > 0 ? "The loss stays on record, and no longer fails the check." : "No loss is open.");
}

export function defineVerify(audit: Command): void {
  auditSubcommand(
    audit,
    "verify",
    "check that no record was changed or removed",
    "verify --checkpoints checkpoints.txt",
  )
    .option("--checkpoints <file>", "also check that the log was not cut short or rewritten since these")
    .option("--keys <file>", "the signer's `toolfence keys export` (default: your own keys)")
    .addOption(formatOption())
    .action(onTenants(verify));
  auditSubcommand(
    audit,
    "checkpoint",
    "verify the log, and sign where it ends; keep the output elsewhere",
    "checkpoint >> checkpoints.txt",
  ).action(onTenants(checkpoint));
  auditSubcommand(audit, "acknowledge", "accept that records were lost, so that verify passes again").action(
    onTenants(acknowledge),
  );
}
