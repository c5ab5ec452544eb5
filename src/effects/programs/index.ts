import { AGENTS } from "./agents.ts";
import { BUILD_TOOLS } from "./build-tools.ts";
import { CLOUD } from "./cloud.ts";
import { CONTAINERS } from "./containers.ts";
import { DATABASES } from "./databases.ts";
import { FILES } from "./files.ts";
import { FORGES } from "./forges.ts";
import { FRAMEWORKS } from "./frameworks.ts";
import { GIT } from "./git.ts";
import { NETWORK } from "./network.ts";
import { NODE_PACKAGES } from "./node-packages.ts";
import { PACKAGES } from "./packages.ts";
import { SECRET_STORES } from "./secret-stores.ts";
import { lookUp, type ProgramSpec, type ProgramTable } from "./spec.ts";
import { SYSTEM } from "./system.ts";
import { TEXT } from "./text.ts";
import { TEXT_LANGUAGES } from "./text-languages.ts";

const selfContained = (table: ProgramTable): ProgramTable =>
  Object.fromEntries(Object.entries(table).map(([names, spec]) => [names, { selfContained: true, ...spec }]));

/** Every program that is known by name. The scanner, the guard and the sandbox all learn from these entries. */
const PROGRAMS: ProgramTable = {
  ...selfContained({
    ...FILES,
    ...TEXT,
    ...TEXT_LANGUAGES,
    ...GIT,
    ...FORGES,
    ...NETWORK,
    ...CONTAINERS,
    ...CLOUD,
    ...DATABASES,
  }),
  ...NODE_PACKAGES,
  ...PACKAGES,
  ...BUILD_TOOLS,
  ...FRAMEWORKS,
  ...AGENTS,
  ...SECRET_STORES,
  ...SYSTEM,
};

/** A version after the name, as in `pip3.12`, or a file system, as in `mkfs.ext4`, makes no difference. */
export const specOf = (name: string): ProgramSpec | undefined =>
  lookUp(PROGRAMS, name) ?? lookUp(PROGRAMS, name.replace(/(?<=^mkfs)\..*|[\d.]{1,8}$/, ""));
