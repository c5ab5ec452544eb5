import { isInterpreter } from "../shell/interpreters.ts";
import { AGENTS, recordBypassFlags } from "./agents.ts";
import { BUILD_TOOLS } from "./build-tools.ts";
import { CLOUD } from "./cloud.ts";
import { CONTAINERS } from "./containers.ts";
import { DATABASES } from "./databases.ts";
import { FILES } from "./files.ts";
import { FORGES } from "./forges.ts";
import { FRAMEWORKS, WIPE_BY_NAME } from "./frameworks.ts";
import { GIT } from "./git.ts";
import { NETWORK } from "./network.ts";
import { NODE_PACKAGES } from "./node-packages.ts";
import { PACKAGES } from "./packages.ts";
import { SECRET_STORES } from "./secret-stores.ts";
import { lookUp, type ProgramSpec, type ProgramTable, selfContained } from "./spec.ts";
import { SYSTEM } from "./system.ts";
import { TEXT } from "./text.ts";

/** Every program that is known by name. The scanner, the guard and the sandbox know nothing else of programs. */
export const PROGRAMS: ProgramTable = {
  ...selfContained({ ...FILES, ...TEXT, ...GIT, ...FORGES, ...NETWORK, ...CONTAINERS, ...CLOUD, ...DATABASES }),
  ...NODE_PACKAGES,
  ...PACKAGES,
  ...BUILD_TOOLS,
  ...FRAMEWORKS,
  ...AGENTS,
  ...SECRET_STORES,
  ...SYSTEM,
};

/** Programs differ, but they name alike the subcommands that print a secret. */
const ASKS_FOR_SECRET =
  /^(?:auth (?:print-)?token|(?:secret|credential|token)s?[ :](?:get|show|print|reveal|access)|export-key|config (?:get )?\S*(?:token|password|secret))\b|(?:^| )--(?:show|print|reveal)-(?:secret|token|password)s?\b/i;

/** For any other program, arguments that look like paths or URLs are taken for such. */
export const UNLISTED: ProgramSpec = {
  operands: ["guess*"],
  options: { "no-values": "--env-file" },
  matching: [[ASKS_FOR_SECRET, "credentials"], WIPE_BY_NAME],
  judge: recordBypassFlags,
};

/** A version after the name, as in `pip3.12`, or a file system, as in `mkfs.ext4`, makes no difference. */
export const specOf = (name: string): ProgramSpec | undefined =>
  lookUp(PROGRAMS, name) ?? lookUp(PROGRAMS, name.replace(/(?<=^mkfs)\..*|[\d.]{1,8}$/, ""));

export const isKnownProgram = (name: string): boolean => specOf(name) !== undefined || isInterpreter(name);
