import os from "node:os";

/** The name of the account that runs this process: the subject, where no host names another. */
export function localUser(): string {
  try {
    return os.userInfo().username;
  } catch {
    // Containers often run under a number that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
