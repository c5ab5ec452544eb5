import fs from "node:fs";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { Failure } from "../../text/failure.ts";
import { withMember } from "../../text/json.ts";
import type { HookCall, HookEvent } from "../hook/event.ts";
import type { HookInvocation } from "../hook/protocol.ts";
import { asTyped, launcherOf } from "./launcher.ts";
import { ticketId } from "./tickets.ts";

// The hook and the launcher are separate processes. These are the two ends of how they find the same ticket.

/** A shell call that the host is going to hand to its launcher. */
export interface Handover {
  readonly id: string;
  readonly command: string;
  /** The call as the agent made it. */
  readonly call: HookCall;
}

type Variables = Readonly<Record<string, string | undefined>>;

const instanceIn = (host: HookedHost, variables: Variables): string =>
  host.hook.sandbox?.prefix?.instanceVariables.map((name) => variables[name]).find(Boolean) ?? "";

/** `undefined` unless `init` set the sandbox up for this host and this hook, and the host has kept it so. */
export function handoverOf(
  { host, session }: HookEvent,
  call: HookCall,
  invocation: HookInvocation,
): Handover | undefined {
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
export function handedOver(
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
