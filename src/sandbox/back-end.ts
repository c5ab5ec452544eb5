import type { Launch } from "../process/start.ts";
import { Failure, orAbsent } from "../text/failure.ts";
import { bubblewrap, systemProgram } from "./bubblewrap.ts";
import type { Profile } from "./profile.ts";
import { seatbelt } from "./seatbelt.ts";

/** What confines a launch on this platform. */
export function backEnd(): (launch: Launch, profile: Profile) => Launch {
  if (process.platform === "linux") return bubblewrap;
  if (process.platform === "darwin") return seatbelt;
  throw new Failure("there is none for this platform; on Windows, run the agent in WSL 2");
}

/** Throws, with the remedy, unless the programs that make a sandbox are installed. Only the probe shows that they work. */
export function requirePrograms(): void {
  if (backEnd() === bubblewrap) for (const name of ["bwrap", "nsenter", "bash"] as const) systemProgram(name);
}

export const isAvailable = (): boolean => orAbsent(() => [requirePrograms()]) !== undefined;

export const bashPath = (): string => orAbsent(() => systemProgram("bash")) ?? "/bin/bash";
