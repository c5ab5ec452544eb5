import type { ProgramTable } from "../commands/usage.ts";
import { CLOUD } from "./cloud.ts";
import { CONTAINERS } from "./containers.ts";
import { DATABASES } from "./databases.ts";
import { FILES } from "./files.ts";
import { FORGES } from "./forges.ts";
import { GIT } from "./git.ts";
import { NETWORK } from "./network.ts";
import { PACKAGES } from "./packages.ts";
import { SYSTEM } from "./system.ts";
import { TEXT } from "./text.ts";

/** Every program that is known by name. For any other, arguments that look like paths or URLs are judged as such. */
export const COMMANDS: ProgramTable = {
  ...FILES,
  ...TEXT,
  ...GIT,
  ...FORGES,
  ...NETWORK,
  ...PACKAGES,
  ...CONTAINERS,
  ...CLOUD,
  ...DATABASES,
  ...SYSTEM,
};
