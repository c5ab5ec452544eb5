/**
 * What a file no longer shows once `init` has changed it, by the keys that lead there: `null` for a member that was
 * not there, else how it was written. It holds nothing of the user's but the names of keys and transports,
 * digests and white space. Without it an edit is still undone, less exactly.
 */
export type Traces = Map<string, string | null>;

export const traceKey = (...steps: readonly (string | number)[]): string => JSON.stringify(steps);
