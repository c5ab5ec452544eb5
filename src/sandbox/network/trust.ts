import fs from "node:fs";
import tls from "node:tls";
import { CERTIFICATE_BUNDLES } from "../../knowledge/toolchains.ts";
import { orAbsent } from "../../text/failure.ts";
import type { Mount } from "../profile.ts";
import type { WorkFolder } from "../work-folder.ts";
import type { TlsInspection } from "./proxy.ts";

/** Each tool has its own name for the file of authorities that it trusts. */
const BUNDLE_VARIABLES = [
  ...["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO"],
  ...["NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE", "DENO_CERT", "CONDA_SSL_VERIFY"],
  ...["HEX_CACERTS_PATH", "NIX_SSL_CERT_FILE"],
];
const IN_SANDBOX = "/run/toolfence/authorities.pem";
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The authorities that the proxy and a sandboxed program each trust. */
export interface Trust {
  readonly inspection: TlsInspection;
  readonly env: Readonly<Record<string, string>>;
  readonly mount: Mount;
}

/** The system's bundle, and those that the user's variables name, as for a company's own proxy. */
export const bundlesIn = (env: NodeJS.ProcessEnv): string[] => [
  ...new Set([...CERTIFICATE_BUNDLES, ...BUNDLE_VARIABLES.flatMap((name) => env[name] ?? [])]),
];

/** A sandboxed program trusts what the user does, and a new authority of ours. */
export async function createTrust(bundles: readonly string[], work: WorkFolder): Promise<Trust> {
  const { CertificateAuthority } = await import("./authority.ts");
  const authority = await CertificateAuthority.create();
  const found = bundles.flatMap((file) => orAbsent(() => fs.readFileSync(file, "latin1").match(CERTIFICATE)) ?? []);
  const ca = found.length > 0 ? [...new Set(found)] : [...tls.rootCertificates];
  let context: tls.SecureContext | undefined;
  const trusted = (): tls.SecureContext => {
    context ??= tls.createSecureContext({ ca });
    return context;
  };
  const source = work.file(`${ca.join("\n")}\n${authority.pem}`);
  // Only Linux can show a file under another name.
  const mount: Mount =
    process.platform === "linux" ? { path: IN_SANDBOX, access: "read", source } : { path: source, access: "read" };
  return {
    inspection: { authority, trusted },
    env: Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, mount.path])),
    mount,
  };
}
