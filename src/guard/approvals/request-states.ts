import { createHmac, timingSafeEqual } from "node:crypto";
import type { Ledger } from "../../ledger/ledger.ts";
import { canonical, type Json, JsonNumber, member, toJson } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";

/** What a client carries between the rounds of one call. */
export type RequestState =
  | { readonly kind: "question"; readonly id: string }
  /** `upstream` is the server's own state, which goes back to it untouched. */
  | { readonly kind: "continuation"; readonly id: string; readonly round: number; readonly upstream: Json | undefined };

const PREFIX = "tf1";

/** Signs a state for one caller and one exact request. Its expiry and its single use are the ledger's. */
export class RequestStates {
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async seal(state: RequestState, boundTo: string): Promise<string> {
    const body = Buffer.from(canonical(toJson(state))).toString("base64url");
    return `${PREFIX}.${body}.${await this.#sign(body, boundTo)}`;
  }

  async open(token: string, boundTo: string): Promise<RequestState | undefined> {
    const body = token.split(".")[1] ?? "";
    const [given, expected] = [Buffer.from(token), Buffer.from(`${PREFIX}.${body}.${await this.#sign(body, boundTo)}`)];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    const parsed = parseJson(Buffer.from(body, "base64url").toString(), { lenient: true });
    const [id, round, upstream] = ["id", "round", "upstream"].map((key) =>
      member(parsed.ok ? parsed.value : null, key),
    );
    if (typeof id !== "string") return undefined;
    return round instanceof JsonNumber
      ? { kind: "continuation", id, round: round.value, upstream }
      : { kind: "question", id };
  }

  async #sign(body: string, boundTo: string): Promise<string> {
    return createHmac("sha256", await this.#ledger.secret("request-state"))
      .update(JSON.stringify([PREFIX, body, boundTo]))
      .digest("base64url");
  }
}
