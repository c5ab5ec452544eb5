import fs from "node:fs";
import path from "node:path";
import type { Installation, OwnCommand } from "../wrapper.ts";
import { broken, type Diagnosis, RUN_INIT } from "./check.ts";

/** What is wrong with the paths in a command that `init` wrote, as after an upgrade of Node. */
export function pathFault(
  ownCommand: OwnCommand,
  { state, stateMoved, platform }: Installation,
): Diagnosis | undefined {
  const missing = [ownCommand.node, ownCommand.script, ownCommand.config].find((file) => !fs.existsSync(file));
  if (missing !== undefined) return broken(`its command names ${missing}, which is gone`, RUN_INIT);
  const isApart =
    ownCommand.state === undefined ? stateMoved && platform !== "win32" : path.resolve(ownCommand.state) !== state;
  return isApart
    ? broken(
        "it keeps its state in another folder than this terminal does, so you would not see its questions",
        RUN_INIT,
      )
    : undefined;
}
