import type { Definition, Pins, ServerFacts, ServerPins } from "../ledger/stores/pins.ts";
import type { ReportedIdentity } from "../mcp/era.ts";
import { digest } from "../text/digest.ts";
import { canonical, isObject, type JsonObject } from "../text/json.ts";
import { parseJson } from "../text/parse-json.ts";
import { redactedLaunch } from "./redact.ts";

export interface PinnedAs {
  readonly name: string;
  /** Whether a person chose the name. One that was made from the command says nothing about which server is meant. */
  readonly named: boolean;
  readonly folder: string;
  /** The command line with its files made absolute, or the URL. */
  readonly command: readonly string[];
  /** Set where each person reaches it as themselves, and so may be offered other tools. */
  readonly isPerPerson?: boolean;
}

export interface PinLookup {
  readonly facts: ServerFacts;
  readonly stored: ServerPins | undefined;
  /** Set when a new server stands in a known one's place: nothing of it is then taken on trust. */
  readonly replaces: string | undefined;
}

const short = (text: string): string => digest(text).slice(0, 16);
const UNREPORTED = "unreported";

export const commandOf = ({ command }: ServerFacts): string[] => JSON.parse(command) as string[];

export function definitionIn({ text }: Definition): JsonObject {
  const parsed = parseJson(text, { lenient: true });
  return parsed.ok && isObject(parsed.value) ? parsed.value : new Map();
}

export async function pinnedServers(pins: Pins, name?: string): Promise<ServerPins[]> {
  const servers = await Promise.all((await pins.servers(name)).map(({ key }) => pins.get(key)));
  return servers.filter((server) => server !== undefined);
}

/** Finds the pins of a server. Its version is left out of the key: only a tool that changed is withheld. */
export async function findPins(
  pins: Pins,
  server: PinnedAs,
  identity: ReportedIdentity | undefined,
): Promise<PinLookup> {
  const launch = `${short(JSON.stringify([server.name, server.command]))}-`;
  const exact = launch + (identity ? short(identity.name) : UNREPORTED);
  const known = await pins.servers(server.name);
  const sameLaunch = known.filter(({ key }) => key.startsWith(launch));
  // Not every era and client gives a server the chance to say who it is.
  const match =
    sameLaunch.find(({ key }) => key === exact) ?? sameLaunch.find(({ key }) => !identity || key.endsWith(UNREPORTED));

  const facts = {
    key: match?.key ?? exact,
    name: server.name,
    folder: server.folder,
    command: canonical(redactedLaunch(server.command)),
    identity: identity ? `${identity.name} ${identity.version}`.trim() : "",
  };
  if (match) return { facts, stored: await pins.get(match.key), replaces: undefined };
  const [renamed] = sameLaunch;
  const former = server.named ? known.find(({ folder }) => folder === server.folder) : undefined;
  const replaces = renamed
    ? `the server used to call itself ${renamed.identity}`
    : former && `the server's command used to be: ${commandOf(former).join(" ")}`;
  return { facts, stored: undefined, replaces };
}
