import type { PublicKeys } from "../../kernel/jws.ts";
import { type PortableExpectations, portableValidator } from "../../kernel/validation.ts";
import type { Receipt } from "../../ledger/receipt.ts";
import type { PlainObject } from "../../text/json.ts";
import { roundedNumber } from "./arguments.ts";
import type { ObligationReader, Outcome, Store } from "./store.ts";

export { NoEffectError } from "../../guard/spend.ts";
export type { PublicKeys } from "../../kernel/jws.ts";
export type { Refusal } from "../../kernel/refusal.ts";
export type { Receipt } from "../../ledger/receipt.ts";
export type { Outcome } from "./store.ts";
export { openStore, type Store } from "./store.ts";

export interface VerifierOptions {
  /** What `toolfence keys export` prints. */
  readonly keys: PublicKeys;
  /** This executor's name. All processes with one name must share one store. */
  readonly audience: string;
  readonly store: Store;
}

export interface PresentedCall extends PortableExpectations {
  /** The JSON text as it arrived. Parsing it first could hide a repeated key or round a number. */
  readonly arguments: string;
}

export interface Verifier {
  /** Runs the call, once, if the token authorizes exactly it. */
  execute<T>(
    token: string,
    call: PresentedCall,
    run: (args: PlainObject, receipt: Receipt) => T | Promise<T>,
    observe?: ObligationReader,
  ): Promise<Outcome<T>>;
}

export function createVerifier({ keys, audience, store }: VerifierOptions): Verifier {
  const validate = portableValidator(keys, audience);
  const execute: Verifier["execute"] = async (token, call, run, observe) => {
    const text = call.arguments;
    const genuine = validate(token, { ...call, arguments: text }, store.now());
    const validated = (genuine.ok && roundedNumber(text)) || genuine;
    if (validated.ok)
      return store.execute(validated.value, (receipt) => run(JSON.parse(text) as PlainObject, receipt), observe);
    await store.recordRefusal(validated.refusal, call);
    return validated;
  };
  return { execute };
}
