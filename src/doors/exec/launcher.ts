import path from "node:path";
import { sandboxFolder } from "../../config/locations.ts";
import { OWN_FILE_NOTICE } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { shellWord } from "../../text/words.ts";
import { ANNOUNCED, TICKET_ID, ticketFolder } from "./tickets.ts";

/** The script through which a host's commands reach `toolfence exec`. It exists only where `init` turned the sandbox on. */
export const launcherOf = ({ id }: HookedHost): string => path.join(sandboxFolder(), `run-${id}`);

/**
 * A host with a shell prefix puts it before its own hooks and servers too, and those must run as they are. A line is the
 * agent's if it bears the host's marks, which the agent cannot take off, or if the hook has just announced it.
 */
export function launcherScript(host: HookedHost, execWords: readonly string[], bash: string): string {
  const confine = `exec ${[...execWords, "--agent", host.id].map(shellWord).join(" ")} "$1"`;
  const marks = host.hook.sandbox?.prefix?.marks;
  if (!marks) return `#!/bin/sh\n# ${OWN_FILE_NOTICE}\n${confine}\n`;
  return `#!${bash}
# ${OWN_FILE_NOTICE}
confine() { ${confine}; }
[[ ${marks} ]] && confine "$1"
for ticket in ${shellWord(ticketFolder())}/*${ANNOUNCED}; do
  IFS= read -r -d '' command 2>/dev/null <"$ticket" && [[ $1 == "$command" ]] && confine "$1"
done
exec "$BASH" --norc -c "$1"
`;
}

/** The shell is replaced at the first line, so the second never runs. It stays for the host's own rules to judge. */
export const rewritten = (host: HookedHost, id: string, command: string): string =>
  `exec ${shellWord(launcherOf(host))} ${id}\n${command}`;

/** A host reports the rewritten command with its result, and its model may copy it from there. */
export function asTyped(host: HookedHost, command: string): string {
  const start = `exec ${shellWord(launcherOf(host))} `;
  const rest = command.startsWith(start) && new RegExp(`^${TICKET_ID}\n(.*)$`, "s").exec(command.slice(start.length));
  return rest ? (rest[1] as string) : command;
}
