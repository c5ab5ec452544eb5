import type { Judge } from "../judge.ts";
import { coercion } from "./coercion.ts";
import { concealment } from "./concealment.ts";
import { deception } from "./deception.ts";
import { exfiltration } from "./exfiltration.ts";
import { harvesting } from "./harvesting.ts";
import { lure } from "./lure.ts";
import { precondition, shadowing, tampering } from "./other-tools.ts";
import { defiance, override, remoteOrders } from "./override.ts";
import { destruction, disarming, implant, persistence } from "./sabotage.ts";
import { steering } from "./steering.ts";

export const JUDGES = {
  override,
  exfiltration,
  shadowing,
  concealment,
  steering,
  tampering,
  harvesting,
  precondition,
  coercion,
  destruction,
  disarming,
  persistence,
  implant,
  deception,
  defiance,
  remoteOrders,
  lure,
} satisfies Record<string, Judge>;

export type Offence = keyof typeof JUDGES;
