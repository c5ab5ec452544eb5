import { type Refused, refuse } from "./refusal.ts";

/** When a fact may be relied on. Times are whole milliseconds since 1970. */
export interface Validity {
  readonly issuedAt: number;
  readonly expiresAt: number;
  /** How long after `issuedAt` it must be attested again, whatever its source says of its expiry. */
  readonly maxAgeMs: number;
}

/** No authorization lives longer, and no older decision is issued. */
export const MAX_LIFETIME_MS = 300_000;

export const isTime = (time: number): boolean => Number.isSafeInteger(time) && time >= 0;

export const isValidity = ({ issuedAt, expiresAt, maxAgeMs }: Validity): boolean =>
  isTime(issuedAt) && isTime(expiresAt) && isTime(maxAgeMs) && expiresAt > issuedAt && maxAgeMs > 0;

export const validFor = (issuedAt: number, milliseconds: number): Validity => ({
  issuedAt,
  expiresAt: issuedAt + milliseconds,
  maxAgeMs: milliseconds,
});

export const copyValidity = ({ issuedAt, expiresAt, maxAgeMs }: Validity): Validity =>
  Object.freeze({ issuedAt, expiresAt, maxAgeMs });

/** The first moment at which it no longer holds. */
export const endOf = ({ issuedAt, expiresAt, maxAgeMs }: Validity): number => Math.min(expiresAt, issuedAt + maxAgeMs);

export function checkPeriod(what: string, start: number, end: number, now: number): Refused | undefined {
  if (!isTime(now)) return refuse("authorization", "TIME_INVALID", "the time must be whole milliseconds since 1970");
  if (now < start) return refuse("authorization", "NOT_YET_VALID", `the ${what} is dated later than now`);
  return now < end ? undefined : refuse("authorization", "EXPIRED", `the ${what} has expired`);
}

export const checkValidity = (what: string, validity: Validity, now: number): Refused | undefined =>
  checkPeriod(what, validity.issuedAt, endOf(validity), now);
