import type { Launch } from "../process/start.ts";
import { Failure } from "../text/failure.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { Profile } from "./profile.ts";
import { seatbelt } from "./seatbelt.ts";

/** What confines a launch on this platform. */
export function backEnd(): (launch: Launch, profile: Profile) => Launch {
  if (process.platform === "linux") return bubblewrap;
  if (process.platform === "darwin") return seatbelt;
  throw new Failure("there is none for this platform; on Windows, run the agent in WSL 2");
}
