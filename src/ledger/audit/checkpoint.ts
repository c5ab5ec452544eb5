import type { KeyObject } from "node:crypto";
import { jwsVerifier, type PublicKeys, signJws } from "../../kernel/jws.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import type { ChainPoint } from "../api/records.ts";

const TYPE = "toolfence-checkpoint+jwt";
const VERSION = 1;

/** Where a tenant's chains ended at one time. Kept apart from the ledger, it shows any later cut or rewrite. */
export interface Checkpoint {
  readonly tenant: string;
  readonly time: string;
  readonly heads: readonly ChainPoint[];
}

export const signCheckpoint = (checkpoint: Checkpoint, key: KeyObject): string =>
  signJws(TYPE, JSON.stringify({ v: VERSION, ...checkpoint }), key);

export function checkpointReader(keys: PublicKeys): (token: string) => Result<Checkpoint> {
  const verify = jwsVerifier(TYPE, keys);
  return (token) => {
    const payload = verify(token);
    if (!payload.ok) return payload;
    const { v, ...checkpoint } = JSON.parse(payload.value) as Checkpoint & { v: number };
    return v === VERSION
      ? accept(checkpoint)
      : refuse("ledger", "CHECKPOINT_NEWER", "it is of a newer format; upgrade Toolfence");
  };
}
