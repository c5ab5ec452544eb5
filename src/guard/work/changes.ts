// What agents' calls changed in a project, for a person to read and to undo.
import { stateFolder } from "../../config/locations.ts";
import { holdsCredentials, isEnvFile } from "../../knowledge/credentials.ts";
import { variablesIn } from "../../knowledge/env-file.ts";
import { redactionOf, replaceSecrets } from "../../knowledge/secrets.ts";
import type { TenantLedger } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import { isWithin } from "../../text/within.ts";
import { diffLines, textsIn } from "../../undo/diff.ts";
import { ProjectHistory } from "../../undo/history.ts";
import type { UndoPlan } from "../../undo/plan.ts";
import type { Change } from "../../undo/state.ts";
import { definitionsOf } from "../content/env-files.ts";
import { KnownSecrets } from "../content/known-secrets.ts";
import { SecretMatcher } from "../content/secret-matcher.ts";
import { realPath } from "../paths/resolve.ts";
import { historyOf } from "./roots.ts";

const allHistories = (): ProjectHistory[] => ProjectHistory.roots(stateFolder()).map(historyOf);

/** The history of the project that holds a folder. Of projects inside each other, the one that was used last. */
export function historyAt(folder: string): ProjectHistory {
  const lastUse = (history: ProjectHistory): number => history.recorded().at(-1)?.at ?? 0;
  const [history] = allHistories()
    .filter(({ root }) => isWithin(realPath(folder), root))
    .sort((a, b) => lastUse(b) - lastUse(a));
  if (history) return history;
  throw new Failure("there are no snapshots of this folder; run this in a project that a guarded agent has worked in");
}

/** The history that holds a call, by its id in the audit log. There is none if it changed nothing or is too old. */
export const historyOfCall = (id: string): ProjectHistory | undefined =>
  allHistories().find((history) => history.recorded().some((call) => call.id === id));

/** The lines of a unified diff, with no secret in them. They are untrusted text. */
export async function redactedDiff({ root, store }: ProjectHistory, changes: readonly Change[]): Promise<string[]> {
  const known = new KnownSecrets([root], process.env);
  // The values of an env file that has been deleted or overwritten are known from nowhere else.
  const envFiles = changes.filter(({ path }) => isEnvFile(path));
  const { secrets, weakPasswords } = definitionsOf((await textsIn(store, envFiles)).flatMap(variablesIn), true);
  const former = new SecretMatcher(secrets, weakPasswords);
  return diffLines(store, changes, (text, file) =>
    !isEnvFile(file) && holdsCredentials(file, true)
      ? `${redactionOf("credentials")}\n`
      : known.redact(replaceSecrets(text, former.find(text), redactionOf)),
  );
}

/** Marks in the audit log the calls that a plan has taken back, or brought back. */
export async function noteUndone(
  { spends }: TenantLedger,
  { call, later, redone }: UndoPlan,
  by: string,
): Promise<void> {
  for (const { id, session } of [call, ...later])
    if (session !== undefined) await spends.noteActivity(id, { undone: { by } });
  for (const { id, session } of redone) if (session !== undefined) await spends.noteActivity(id, { undone: false });
}
