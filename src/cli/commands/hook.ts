import type { Command } from "commander";
import { runHook, runHookClient } from "../../doors/hook/client.ts";
import { type HookFlags, invocationOf } from "../../doors/hook/protocol.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { configOption, withExamples } from "../command.ts";

export default function define(command: Command): void {
  withExamples(
    command,
    `echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"rm -rf ~"}}' | toolfence hook`,
  )
    .option("--host <host>", `${HOOKED_HOSTS.map(({ id }) => id).join(", ")} (default: recognised from the event)`)
    .addOption(configOption())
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
}
