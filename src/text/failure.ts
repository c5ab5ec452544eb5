/** A fault that the user can mend. The message names the cause and the place, and is shown without a stack. */
export class Failure extends Error {
  override readonly name = "Failure";
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system or driver error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;

/** The result of a look at the file system, for callers to whom what cannot be read counts as absent. */
export function orAbsent<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
