import type { Pins, ServerFacts, ServerPins } from "../ledger/api/pins.ts";
import type { ReportedIdentity } from "../mcp/era.ts";
import { digest } from "../text/digest.ts";
import { isArray } from "../text/json.ts";
import { redacted } from "./redact.ts";

export interface PinnedAs {
  readonly name: string;
  /** Whether a person chose the name. One that was made from the command says nothing about which server is meant. */
  readonly named: boolean;
  readonly folder: string;
  /** The command line with its files made absolute, or the URL. */
  readonly command: readonly string[];
}

export interface PinLookup {
  readonly facts: ServerFacts;
  readonly stored: ServerPins | undefined;
  /** Set when a new server stands in a known one's place: nothing of it is then taken on trust. */
  readonly replaces: string | undefined;
}

const short = (text: string): string => digest(text).slice(0, 16);
const UNREPORTED = "unreported";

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
  const shown = redacted(server.command);
  const facts = {
    key: match?.key ?? exact,
    name: server.name,
    folder: server.folder,
    command: isArray(shown) ? shown.join(" ") : "",
    identity: identity ? `${identity.name} ${identity.version}`.trim() : "",
  };
  if (match) return { facts, stored: await pins.get(match.key), replaces: undefined };
  const [twin] = sameLaunch;
  const former = server.named ? known.find(({ folder }) => folder === server.folder) : undefined;
  const replaces = twin
    ? `the server used to call itself ${twin.identity}`
    : former && `the server's command used to be: ${former.command}`;
  return { facts, stored: undefined, replaces };
}
