import type { Command } from "commander";
import { stateFolder } from "../../config/locations.ts";
import { KeyRing, signerAt } from "../../ledger/keys.ts";
import { Failure } from "../../text/failure.ts";
import { subcommand, wholeNumber, withExamples } from "../command.ts";
import { print, printJson } from "../terminal.ts";

const MINUTE_MS = 60_000;
const ring = (): KeyRing => new KeyRing(stateFolder());

function list(): void {
  const keys = ring().list();
  const now = Date.now();
  if (keys.length === 0) print("No keys yet. `toolfence keys rotate` makes one.");
  for (const key of keys) {
    const signs = key === signerAt(keys, now) && key.privateKey !== undefined;
    const state = signs ? "signing" : key.signsFrom > now ? "waiting" : "retired";
    print(`${key.jwk.kid}  ${state}  ${new Date(key.signsFrom).toISOString()}`);
  }
}

function exportKeys(): void {
  const keys = ring();
  keys.signingKey();
  printJson(keys.publicKeys(), 2);
}

export default function define(command: Command): void {
  withExamples(command, "toolfence keys export > keys.json", "toolfence keys rotate --after 60");
  subcommand(command, "list", "show each key, its state and when it began or begins to sign").action(list);
  subcommand(
    command,
    "export",
    "print the public keys as a JWK Set, first making a key if none can sign",
    "export > keys.json",
  ).action(exportKeys);
  subcommand(command, "rotate", "make a new signing key; older keys still verify", "rotate --after 60")
    .option(
      "--after <minutes>",
      "start signing this much later, so that verifiers can learn the key first",
      wholeNumber(0, 999_999),
      0,
    )
    .action(({ after }: { after: number }) => print(ring().rotate(after * MINUTE_MS).kid));
  subcommand(
    command,
    "remove",
    "delete a key, so that what it signed no longer verifies",
    "remove kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k",
  )
    .argument("<id>", "as `toolfence keys list` shows it")
    // One id in 64 starts with a dash.
    .allowUnknownOption()
    .action((id: string) => {
      if (!ring().remove(id)) throw new Failure("there is no key with that id; see `toolfence keys list`");
      print("Removed. Give every verifier a new export.");
    });
}
