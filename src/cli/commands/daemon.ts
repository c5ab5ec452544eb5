import type { Command } from "commander";
import { runDaemon, stopDaemons } from "../../doors/hook/daemon.ts";
import { EXIT, subcommand, withExamples } from "../command.ts";
import { print } from "../terminal.ts";

export default function define(command: Command): void {
  withExamples(command, "toolfence daemon stop");
  subcommand(command, "stop", "end the background process; the next hook call starts another").action(async () =>
    print((await stopDaemons()) > 0 ? "The daemon has stopped." : "No daemon was running."),
  );
  command.command("run", { hidden: true }).action(async () => {
    await runDaemon();
    process.exit(EXIT.fine);
  });
}
