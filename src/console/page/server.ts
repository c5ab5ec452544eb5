import type { Tokens } from "../shapes.ts";
import { fill, h, set } from "./dom.ts";

const STORED = "toolfence-read";
const NOTICE_MS = 6000;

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
  const response = await fetch(path, { ...init, headers }).catch(() =>
    Promise.reject(new Error("The console cannot be reached.")),
  );
  if (response.status === 401) throw new SignedOut();
  const body = await response.json().catch(() => ({ error: "The console cannot be reached." }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const get = <Result>(path: string, query: Record<string, string> = {}): Promise<Result> =>
  request(`api/${path}?${new URLSearchParams(query)}`);
export const post = <Result>(path: string, body: unknown): Promise<Result> =>
  request(path, { method: "POST", body: JSON.stringify(body) });

export const notices = set(h("div.notices"), { role: "status" });
let clearing: ReturnType<typeof setTimeout> | undefined;

function notify(message: string, tone: "good" | "bad" = "good"): void {
  fill(notices, h(`p.notice.${tone}`, message));
  clearTimeout(clearing);
  clearing = setTimeout(() => fill(notices), NOTICE_MS);
}

export function report(error: unknown): void {
  if (error instanceof SignedOut) dispatchEvent(new Event("signedout"));
  else notify((error as Error).message, "bad");
}

/** Does something in the person's name, and says how it went. */
export async function act(path: string, body: object, done: string): Promise<void> {
  await post(`api/${path}`, body).then(() => notify(done), report);
  dispatchEvent(new Event("acted"));
}

/** Of overlapping loads, only the last one started gives a result. */
export function latestOnly(): <Result>(loading: Promise<Result>) => Promise<Result | undefined> {
  let started = 0;
  return async <Result>(loading: Promise<Result>): Promise<Result | undefined> => {
    const turn = ++started;
    const result = await loading;
    return turn === started ? result : undefined;
  };
}
