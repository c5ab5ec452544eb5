import { loadConfig } from "../../config/config.ts";
import { proxyStdio } from "../../doors/proxy/stdio.ts";
import { Guard } from "../../guard/guard.ts";
import { Failure } from "../../text/failure.ts";
import { type DefineCommand, withExamples } from "../command.ts";
import { log } from "../log.ts";

interface Flags {
  readonly config?: string;
  readonly name?: string;
}

const define: DefineCommand = (command) => {
  withExamples(
    command,
    "toolfence proxy -- npx -y @modelcontextprotocol/server-filesystem .",
    "toolfence proxy --config toolfence.toml --name mail -- node mail-server.js",
  )
    .usage("[options] -- <command...>")
    .argument("<command...>", "the server's command line")
    .option("--config <file>", "the config to use, and the lock beside it (default: your own)")
    .option("--name <name>", "the server's name in the config and the log (default: made from its command)")
    .passThroughOptions()
    .action(async ([program = "", ...args]: string[], { config, name }: Flags) => {
      if (name !== undefined && !/^[^*\p{C}]{1,128}$/u.test(name))
        throw new Failure("--name takes up to 128 visible characters, and no *");
      const guard = await Guard.open({ config: await loadConfig(config), log });
      try {
        await proxyStdio({ guard, name, launch: { command: program, args }, log });
      } finally {
        await guard.close();
      }
    });
};
export default define;
