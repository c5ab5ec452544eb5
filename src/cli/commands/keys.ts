import { InvalidArgumentError } from "commander";
import { stateFolder } from "../../config/locations.ts";
import { KeyRing, signerAt } from "../../ledger/keys.ts";
import { Failure } from "../../text/failure.ts";
import { type DefineCommand, print, withExamples } from "../command.ts";

const MINUTE_MS = 60_000;
const ring = (): KeyRing => new KeyRing(stateFolder());

function minutes(text: string): number {
  if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of minutes, below a million.");
  return Number(text);
}

function list(): void {
  const [keys, now] = [ring().list(), Date.now()];
  if (keys.length === 0) print('No keys yet. "toolfence keys rotate" makes one.');
  for (const key of keys) {
    const signs = key === signerAt(keys, now) && key.privateKey !== undefined;
    const state = signs ? "signing" : key.signsFrom > now ? "waiting" : "retired";
    print(`${key.jwk.kid}  ${state}  ${new Date(key.signsFrom).toISOString()}`);
  }
}

function exportKeys(): void {
  const keys = ring();
  keys.signingKey();
  print(JSON.stringify(keys.publicKeys(), null, 2));
}

const define: DefineCommand = (command) => {
  withExamples(command, "toolfence keys export > keys.json", "toolfence keys rotate --after 60");
  withExamples(command.command("list"), "toolfence keys list")
    .description("show each key, its state and when it began or begins to sign")
    .action(list);
  withExamples(command.command("export"), "toolfence keys export > keys.json")
    .description("print the public keys as a JWK Set, first making a key if none can sign")
    .action(exportKeys);
  withExamples(command.command("rotate"), "toolfence keys rotate --after 60")
    .description("make a new signing key; older keys still verify")
    .option("--after <minutes>", "start signing this much later, so that verifiers can learn the key first", minutes, 0)
    .action(({ after }: { after: number }) => print(ring().rotate(after * MINUTE_MS).kid));
  withExamples(command.command("remove"), "toolfence keys remove kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k")
    .description("delete a key, so that what it signed no longer verifies")
    .argument("<id>", 'as "toolfence keys list" shows it')
    // One id in 64 starts with a dash.
    .allowUnknownOption()
    .action((id: string) => {
      if (!ring().remove(id)) throw new Failure('there is no key with that id; see "toolfence keys list"');
      print("Removed. Give every verifier a new export.");
    });
};

export default define;
