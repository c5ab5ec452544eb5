import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { gatewayConsole } from "../../src/console/gateway.ts";
import { startGateway } from "../../src/doors/gateway/gateway.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { CONFIG, scripted } from "../support/raw-client.ts";

export const READS = '[tools."*"]\neffects = ["read"]\n';

/** A project whose config offers the scripted server at `/mcp/s`. `gateway` goes into `[gateway]`. */
export function site({ gateway = "", rest = CONFIG } = {}) {
  const place = scripted();
  const configure = (text = rest) =>
    place.write(
      "toolfence.toml",
      `policies = ["*.cedar"]\n[gateway]\n${gateway}\n[gateway.upstreams.s]\ncommand = ${JSON.stringify(place.server)}\n${text}`,
    );
  configure();
  place.write("none.cedar", "");
  for (const name of ["HOME", "TOOLFENCE_HOME"]) vi.stubEnv(name, place.env[name]);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { ...place, configure };
}

/** A gateway in this process, on loopback. */
export async function serving(place = site(), { backend = undefined, listen = "0" } = {}) {
  const logs = [];
  const gateway = await startGateway({
    load: () => loadConfig(path.join(place.cwd, "toolfence.toml")),
    listen,
    backend,
    makeConsole: async (options) => gatewayConsole(options),
    logTo: { write: (line) => void logs.push(JSON.parse(line)) },
  });
  let stopping: Promise<void>;
  const stop = (hurry = undefined) => (stopping ??= gateway.stop(hurry));
  onTestFinished(() => stop(AbortSignal.abort()));
  return { ...gateway, stop, logs, place, url: `${gateway.origin}/mcp${backend ? "" : "/s"}` };
}

export async function storeOf(place, tenant = "default") {
  const ledger = await openLedger({ file: path.join(place.state, "ledger.db") });
  onTestFinished(() => ledger.close());
  return ledger.tenant(tenant);
}

export const textIn = (reply) => reply.result?.content?.[0]?.text;
/** Arguments that make the scripted server write these messages, and then answer unless it is to `hang`. */
export const writes = (messages, hang = false) => ({
  script: { hang, lines: messages.map((message) => JSON.stringify({ jsonrpc: "2.0", ...message })) },
});

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
