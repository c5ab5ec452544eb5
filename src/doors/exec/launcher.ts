import fs from "node:fs";
import path from "node:path";
import { sandboxFolder } from "../../config/locations.ts";
import { OWN_FILE_NOTICE } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { Failure, orAbsent } from "../../text/failure.ts";
import { withMember } from "../../text/json.ts";
import { shellWord } from "../../text/words.ts";
import type { HookCall, HookEvent } from "../hook/event.ts";
import type { HookInvocation } from "../hook/protocol.ts";
import { ANNOUNCED, TICKET_ID, ticketFolder, ticketId } from "./tickets.ts";

/** The script through which a host's commands reach `toolfence exec`. It exists only where `init` has set that up. */
export const launcherOf = ({ id }: HookedHost): string => path.join(sandboxFolder(), `run-${id}`);

/** What a launcher does to a command. With no sandbox it still masks, since no hook can change a failed command's output. */
export type LauncherUse = "confines" | "masks";

const ONLY_MASKS = "# The sandbox is off. This only masks secrets in what a command prints.\n";

export const onlyMasks = (host: HookedHost): boolean =>
  orAbsent(() => fs.readFileSync(launcherOf(host), "utf8").endsWith(ONLY_MASKS)) === true;

/**
 * A host with a shell prefix puts it before its own hooks and servers too, and those must run as they are. A line is the
 * agent's if it bears the host's marks, which the agent cannot take off, or if the hook has just announced it.
 */
export function launcherScript(host: HookedHost, execWords: readonly string[], bash: string, use: LauncherUse): string {
  const confine = `exec ${[...execWords, "--agent", host.id].map(shellWord).join(" ")} "$1"`;
  const marks = host.hook.sandbox?.prefix?.marks;
  if (!marks) return `#!${bash}\n# ${OWN_FILE_NOTICE}\n${confine}\n`;
  return `#!${bash}
# ${OWN_FILE_NOTICE}
confine() { ${confine}; }
[[ ${marks} ]] && confine "$1"
for ticket in ${shellWord(ticketFolder())}/*${ANNOUNCED}; do
  IFS= read -r -d '' command 2>/dev/null <"$ticket" && [[ $1 == "$command" ]] && confine "$1"
done
# A line of plain words, such as a hook's, needs no second shell.
[[ $1 == /* && $1 != *[^[:alnum:]/._=\\ -]* ]] && exec $1
exec "$BASH" --norc -c "$1"
${use === "masks" ? ONLY_MASKS : ""}`;
}

/** The shell is replaced at the first line, so the second never runs. It stays for the host's own rules to judge. */
export const rewritten = (host: HookedHost, id: string, command: string): string =>
  `exec ${shellWord(launcherOf(host))} ${id}\n${command}`;

/** A host reports the rewritten command with its result, and its model may copy it from there. */
function asTyped(host: HookedHost, command: string): string {
  const start = `exec ${shellWord(launcherOf(host))} `;
  const rest = command.startsWith(start) && new RegExp(`^${TICKET_ID}\n(.*)$`, "s").exec(command.slice(start.length));
  return rest ? (rest[1] as string) : command;
}

// The hook and the launcher are separate processes. These are the two ends of how they find the same ticket.

/** A shell call that the host is going to hand to its launcher. */
export interface LaunchedCall {
  readonly id: string;
  readonly command: string;
  /** The call as the agent made it. */
  readonly call: HookCall;
}

type Variables = Readonly<Record<string, string | undefined>>;

const instanceIn = (host: HookedHost, variables: Variables): string =>
  host.hook.sandbox?.prefix?.instanceVariables.map((name) => variables[name]).find(Boolean) ?? "";

/** `undefined` unless `init` set a launcher up for this host and this hook, and the host has kept it so. */
export function launchedCallOf(
  { host, session }: HookEvent,
  call: HookCall,
  invocation: HookInvocation,
): LaunchedCall | undefined {
  const { sandbox } = host.hook;
  const given = call.input.get("command");
  if (!sandbox || call.kind !== "bash" || call.server !== undefined || typeof given !== "string") return undefined;
  if (invocation.host !== host.id || invocation.config === undefined || !fs.existsSync(launcherOf(host)))
    return undefined;
  const { prefix } = sandbox;
  // A project's settings can change the variable. The hook sees the value that the command will be run with.
  if (prefix ? invocation.variables[prefix.variable] !== launcherOf(host) : call.tool !== sandbox.tool)
    return undefined;
  const command = prefix ? given : asTyped(host, given);
  const id = ticketId(prefix ? instanceIn(host, invocation.variables) : session, command);
  return { id, command, call: { ...call, input: withMember(call.input, "command", command) } };
}

/** What a launcher was given. A host with a prefix gives a whole `line`, with the agent's `command` within it. */
export function readLauncherArgument(
  agent: string,
  given: string,
  env: Variables,
): { host: HookedHost; id: string; line?: string; command?: string } {
  const host = HOOKED_HOSTS.find(({ id, hook }) => id === agent && hook.sandbox);
  if (!host) throw new Failure("its launcher is another version's; run `toolfence init`");
  const command = host.hook.sandbox?.prefix?.commandIn(given);
  if (command === undefined) return { host, id: given };
  return { host, id: ticketId(instanceIn(host, env), command), line: given, command };
}
