import { runDaemon, stopDaemons } from "../../doors/hook/daemon.ts";
import { type DefineCommand, EXIT, print, withExamples } from "../command.ts";

const define: DefineCommand = (command) => {
  withExamples(command, "toolfence daemon stop");
  withExamples(command.command("stop"), "toolfence daemon stop")
    .description("end the resident process; the next hook call starts another")
    .action(async () => print((await stopDaemons()) > 0 ? "The daemon has stopped." : "No daemon was running."));
  command.command("run", { hidden: true }).action(async () => {
    await runDaemon();
    process.exit(EXIT.fine);
  });
};
export default define;
