import { loadConfig } from "../config/config.ts";
import { type GatewayOptions, startGateway } from "../doors/gateway/gateway.ts";
import type { Backend } from "../doors/proxy/backend.ts";

const makeConsole: GatewayOptions["makeConsole"] = async (options) =>
  (await import("../console/gateway.ts")).gatewayConsole(options);

const nextStopSignal = (): Promise<unknown> =>
  new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));

/** Serves until SIGINT or SIGTERM. A second one cuts the drain short, and SIGHUP reloads. */
export async function runGateway(
  listen: string,
  config: string | undefined,
  backend: Backend | undefined,
): Promise<void> {
  const load: GatewayOptions["load"] = () => loadConfig(config);
  // A log reader that has gone is no reason to drop running calls.
  process.stderr.on("error", () => {});
  const stopped = nextStopSignal();
  const gateway = await startGateway({ load, listen, backend, makeConsole, logTo: process.stderr });
  process.on("SIGHUP", () => void gateway.reload());
  await stopped;
  const hurry = new AbortController();
  void nextStopSignal().then(() => hurry.abort());
  await gateway.stop(hurry.signal);
}
