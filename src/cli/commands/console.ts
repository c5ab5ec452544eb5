import { once } from "node:events";
import type { Command } from "commander";
import { localUser } from "../../config/locations.ts";
import { CodeLogin, startLocalConsole } from "../../console/local.ts";
import { wholeNumber, withExamples } from "../command.ts";
import { type LedgerFlags, withLedger, withLedgerOptions } from "../ledger-options.ts";
import { log, print, requireTerminal } from "../terminal.ts";

function run(flags: LedgerFlags & { readonly port?: number }): Promise<void> {
  requireTerminal("the console");
  return withLedger(flags, async (_, { ledger }) => {
    let codes = 0;
    const show = (code: string): void =>
      print(codes++ === 0 ? `Sign in with the code  ${code}` : `Signed in. The next code is  ${code}`);
    const login = new CodeLogin({ subject: localUser(), tenant: flags.tenant }, show);
    const served = await startLocalConsole(ledger, login, flags.port ?? 0, log);
    print(`The console is at ${served.url}  (Ctrl-C ends it)`);
    login.issueCode();
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    await served.close();
  });
}

export default function define(command: Command): void {
  withLedgerOptions(withExamples(command, "toolfence console", "toolfence console --port 7317"))
    .option("--port <port>", "the port on 127.0.0.1 (default: any free one)", wholeNumber(0, 65_535))
    .action(run);
}
