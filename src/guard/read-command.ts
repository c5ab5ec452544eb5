import { commandOperations } from "../effects/commands/operations.ts";
import type { CommandReader } from "../effects/tools/operations.ts";
import type { Operation } from "../kernel/operation.ts";
import { placesOf } from "./paths/resolve.ts";
import type { Workspace } from "./paths/workspace.ts";
import { shellSetting } from "./shell-setting.ts";

/** Reads the shell commands that a server's tool takes, as the hook reads those of a host's own shell. */
export const commandReader =
  ({ cwd, home }: Workspace): CommandReader =>
  (line: string, field: string, folder = "."): Operation[] =>
    placesOf(folder, [cwd], home).flatMap(({ real }) =>
      commandOperations(line, "bash", shellSetting(real, cwd), field),
    );
