import type { Tokens } from "../api-types.ts";

const STORED = "toolfence-read";
const UNREACHABLE = "The console cannot be reached. Check that it still runs.";

/** The token that can approve lives only here: browsers write their storage to disk. */
let token = sessionStorage.getItem(STORED);

export function keepTokens(tokens: Tokens | undefined): void {
  token = tokens?.act ?? null;
  if (tokens) sessionStorage.setItem(STORED, tokens.read);
  else sessionStorage.removeItem(STORED);
}

export class SignedOut extends Error {}

async function request<Result>(path: string, init: RequestInit = {}): Promise<Result> {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.status === 401) throw new SignedOut();
  const body = await response.json().catch(() => ({ error: UNREACHABLE }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const get = <Result>(path: string, query: Record<string, string> = {}): Promise<Result> =>
  request(`api/${path}?${new URLSearchParams(query)}`);
export const post = <Result>(path: string, body: unknown): Promise<Result> =>
  request(path, { method: "POST", body: JSON.stringify(body) });

/** Of overlapping loads, only the last one started gives a result. */
export function latestOnly(): <Result>(loading: Promise<Result>) => Promise<Result | undefined> {
  let started = 0;
  return async <Result>(loading: Promise<Result>): Promise<Result | undefined> => {
    const turn = ++started;
    const result = await loading;
    return turn === started ? result : undefined;
  };
}
