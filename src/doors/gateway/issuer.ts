import { discoverAuthorizationServerMetadata } from "@modelcontextprotocol/client";
import { Failure } from "../../text/failure.ts";
import { secureUrl } from "./address.ts";

export const ISSUER_PATIENCE_MS = 5000;

/** One of the addresses in an issuer's published metadata. */
export async function addressAtIssuer(issuer: string, name: "jwks_uri" | "token_endpoint"): Promise<URL> {
  const metadata = await discoverAuthorizationServerMetadata(issuer, {
    fetchFn: (url: string | URL, init?: RequestInit): Promise<Response> =>
      fetch(url, { ...init, signal: AbortSignal.timeout(ISSUER_PATIENCE_MS) }),
  });
  const address = metadata?.[name];
  if (typeof address !== "string") throw new Failure(`it publishes no metadata with a ${name}`);
  return secureUrl(address, `its ${name}`);
}
