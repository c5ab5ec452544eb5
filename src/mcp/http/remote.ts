import { Failure } from "../../text/failure.ts";
import { HEADER, HEADER_NAME } from "./headers.ts";

/** A server that is reached over HTTP. */
export interface Remote {
  readonly url: string;
  /** With their values filled in. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Headers that name one person, got anew for each request. `rejected` says that the last ones met a 401. */
  readonly credentials?: ((rejected: boolean) => Promise<Record<string, string>>) | undefined;
  /** Where sign-ins are kept. */
  readonly tokenFolder: string;
  /** Lets a person be sent to sign in. Without it, only an earlier sign-in is used. */
  readonly signIn?: SignIn | undefined;
}

export interface SignIn {
  /** For an authorization server that registers no clients by itself. */
  readonly client?: { readonly id: string; readonly secret: string | undefined } | undefined;
  /** A Client ID Metadata Document. An authorization server that takes none is registered with as usual. */
  readonly metadataUrl?: string | undefined;
  readonly port?: number | undefined;
  readonly show: (page: URL) => void;
}

const RESERVED: readonly string[] = [...Object.values(HEADER), "content-length", "transfer-encoding"];

export function addressOf({ url }: Remote): URL {
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol))
    throw new Failure("a remote server's URL must start with http:// or https://");
  return address;
}

/** Under lower-case names. No message quotes a value. */
export function staticHeaders({ headers = {} }: Remote): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => {
      if (!HEADER_NAME.test(name)) throw new Failure("a header's name may hold only letters, digits and hyphens");
      if (RESERVED.includes(name.toLowerCase())) throw new Failure(`the header ${name} is set by the protocol`);
      if (!/^[\t -~]*$/.test(value.trim()))
        throw new Failure(`the value of the header ${name} holds a line break or a character outside ASCII`);
      return [name.toLowerCase(), value.trim()];
    }),
  );
}

function split(written: string, separator: string, usage: string): [string, string] {
  const at = written.indexOf(separator);
  if (at < 1) throw new Failure(usage);
  return [written.slice(0, at).trim(), written.slice(at + 1).trim()];
}

/** The headers that `--header` and `--header-env` give, with their variables not yet filled in. */
export const headersInFlags = (plain: readonly string[], fromEnvironment: readonly string[]): Record<string, string> =>
  Object.fromEntries([
    ...plain.map((written) => split(written, ":", "write --header as 'Name: value'")),
    ...fromEnvironment.map((written) => {
      const usage = "write --header-env as Name=VARIABLE";
      const [name, variable] = split(written, "=", usage);
      if (!/^\w+$/.test(variable)) throw new Failure(usage);
      return [name, `\${${variable}}`];
    }),
  ]);
