import { runHook, runHookClient } from "../../doors/hook/client.ts";
import { type HookFlags, invocationOf } from "../../doors/hook/protocol.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { type DefineCommand, withExamples } from "../command.ts";

const define: DefineCommand = (command) => {
  withExamples(
    command,
    `echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"rm -rf ~"}}' | toolfence hook`,
  )
    .option("--host <host>", `${HOOKED_HOSTS.map(({ id }) => id).join(", ")} (default: recognised from the event)`)
    .option("--config <file>", "the config to use (default: your own)")
    .option("--no-daemon", "judge in this process: slower, but it needs no socket")
    .action(({ daemon, ...flags }: HookFlags & { daemon: boolean }) => {
      if (daemon) runHookClient(flags);
      else {
        runHook(async (event) => {
          const door = new (await import("../../doors/hook/door.ts")).HookDoor();
          return door.answer(event, invocationOf(flags)).finally(() => door.close());
        });
      }
    });
};
export default define;
