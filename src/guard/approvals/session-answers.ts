import type { CanonicalRequest } from "../../kernel/request.ts";
import type { SessionAnswer } from "../../lineage/assessment.ts";
import { digest } from "../../text/digest.ts";
import type { Services } from "../services.ts";

/** The key under which one caller's answers for one session are stored. */
export function sessionKey({ authority, now }: Services): string {
  return digest(JSON.stringify([authority.claims.subject, authority.sessionAt(now())]));
}

/** The answers that hold in this session. The call that was asked about still spends its own yes, and so goes on record as approved. */
export async function sessionAnswers(services: Services, request?: CanonicalRequest): Promise<SessionAnswer[]> {
  const { approvals } = services.store;
  const answers: SessionAnswer[] = [];
  for (const { id, call, grants = [] } of await approvals.ofSession(sessionKey(services))) {
    const isUnspent =
      request !== undefined && call.request === request.digest && (await approvals.get(id))?.state === "granted";
    if (!isUnspent) answers.push({ id, grants });
  }
  return answers;
}
