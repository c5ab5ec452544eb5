import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { loadConfig, withOrigins } from "../../config/config.ts";
import { type Backend, prepare } from "../../doors/proxy/backend.ts";
import { proxyStdio } from "../../doors/proxy/stdio.ts";
import { GuardCore } from "../../guard/guard.ts";
import { originsAt } from "../../guard/tools/shell-context.ts";
import { Failure } from "../../text/failure.ts";
import { type BackendFlags, backendIn, withBackendOptions } from "../backend-options.ts";
import { withExamples } from "../command.ts";
import { log, print } from "../terminal.ts";

interface ProxyFlags extends BackendFlags {
  readonly config?: string;
  readonly listen?: string;
  readonly login?: boolean;
}

const LOGIN_MS = 330_000;

async function login(backend: Backend | undefined): Promise<void> {
  if (!backend || !("remote" in backend)) throw new Failure("--login needs --url");
  const { openClient } = await import("../../mcp/client.ts");
  const client = await openClient(await prepare(backend), () => {}, AbortSignal.timeout(LOGIN_MS));
  await client.close();
  print("The server accepts this machine's requests.");
}

export default function define(command: Command): void {
  withExamples(
    command,
    "toolfence proxy -- npx -y @modelcontextprotocol/server-filesystem .",
    "toolfence proxy --config toolfence.toml --name mail -- node mail-server.js",
    "toolfence proxy --url https://mcp.example.com/mcp --header 'Authorization: Bearer ${TOKEN}'",
    "toolfence proxy --config gateway.toml --listen 8080",
  )
    .usage("[options] [-- <command...> | --url <url>]")
    .argument("[command...]", "the server's command line")
    .option("--config <file>", "the config to use, and the lock beside it (default: your own)")
    .option("--listen <[host:]port>", "serve HTTP at /mcp, or with no server given, the config's at /mcp/<name>");
  withBackendOptions(command)
    .option("--login", "only sign in to --url, so that later runs need no browser")
    .passThroughOptions()
    .action(async (words: string[], flags: ProxyFlags) => {
      const backend = backendIn(words, flags);
      if (flags.login) return login(backend);
      if (flags.listen !== undefined)
        return (await import("../run-gateway.ts")).runGateway(flags.listen, flags.config, backend);
      if (!backend)
        throw new Failure("give the server's command after --, its --url, or --listen for the config's upstreams");
      // A call passes once through each of many small functions, which Node 20 would optimise only after thousands of calls.
      if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=2000");
      const config = withOrigins(await loadConfig(flags.config), originsAt([process.cwd()]));
      const guard = await GuardCore.open({ config, log });
      try {
        await proxyStdio({ guard, backend, log });
      } finally {
        await guard.close();
      }
    });
}
