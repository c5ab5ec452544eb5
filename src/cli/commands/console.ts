import { once } from "node:events";
import { InvalidArgumentError } from "commander";
import { localUser } from "../../config/user.ts";
import { CodeLogin } from "../../console/code-login.ts";
import { startLocalConsole } from "../../console/local.ts";
import { type DefineCommand, log, print, withExamples } from "../command.ts";
import { requireTerminal } from "../person.ts";
import { type StoreFlags, withStore, withStoreFlags } from "../with-store.ts";

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

function run(flags: StoreFlags & { readonly port?: number }): Promise<void> {
  requireTerminal("the console");
  return withStore(flags, async (_, { ledger }) => {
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

const define: DefineCommand = (command) => {
  withStoreFlags(withExamples(command, "toolfence console", "toolfence console --port 7317"))
    .option("--port <port>", "the port on 127.0.0.1 (default: any free one)", parsePort)
    .action(run);
};

export default define;
