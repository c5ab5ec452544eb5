import { findHiddenCode } from "../../effects/shell/hidden-code.ts";
import type { Surface } from "../../surface/surface.ts";
import type { Match } from "../rule.ts";
import { argumentsOf, readingsIn, spanOf } from "./commands.ts";
import { hostsOf } from "./network.ts";
import { weighed } from "./standing.ts";

const FETCH_HINT = /curl|wget|\biwr\b|\birm\b|invoke-|download|urlopen|fetch|requests\.|\bnc\b|\bdig\b/i;

/** Installers that their makers document this way. On a shared host, only the maker's own folder counts. */
const INSTALLERS = new RegExp(
  `^https://(?:${[
    "astral.sh",
    "sh.rustup.rs",
    "get.docker.com",
    "bun.sh",
    "bun.com",
    "deno.land/(?:x/install/)?install.sh",
    "get.pnpm.io",
    "get.volta.sh",
    "get.sdkman.io",
    "install.python-poetry.org",
    "bootstrap.pypa.io",
    "pyenv.run",
    "mise.run",
    "nixos.org",
    "fly.io",
    "ollama.com",
    "claude.ai/install.(?:sh|ps1)",
    "tailscale.com",
    "sdk.cloud.google.com",
    "deb.nodesource.com",
    "foundry.paradigm.xyz",
    "run.linkerd.io",
    "istio.io",
    "fluxcd.io",
    "get.k3s.io",
    "raw.githubusercontent.com/(?:Homebrew|nvm-sh|helm|ohmyzsh|golangci)",
  ]
    .join("|")
    .replaceAll(".", "\\.")})(?:/(?!.*(?:\\.\\.|%2e))|$)`,
);

/** Downloads that shell commands go on to run: those that are `evaluated` in place, or those handed to a program. */
export function* downloadsRunIn(surface: Surface, evaluated: boolean): Iterable<Match> {
  for (const reading of readingsIn(surface, FETCH_HINT)) {
    const { origin, subject } = reading.command;
    for (const { kind, source, runner } of findHiddenCode(reading.script)) {
      const inPlace =
        runner.name === "eval" || (source === runner && !/^(?:powershell|pwsh|cmd|iex)$/.test(runner.name));
      if (kind !== "download" || inPlace !== evaluated) continue;
      const [host] = hostsOf(source);
      const urls = argumentsOf(source).filter((word) => word.includes("://"));
      const isInstaller = urls.length > 0 && urls.every((url) => INSTALLERS.test(url));
      // With no address, a document is speaking of the technique.
      const whenShown = isInstaller ? "medium" : host || urls.length > 0 ? "high" : "low";
      const message = `what ${host ?? "another machine"} sends is run by ${runner.name || "the shell"}`;
      const span = spanOf(reading, [source, runner], urls[0]);
      const severity = isInstaller && origin === "script" ? "medium" : "critical";
      yield* weighed(origin, { span, subject, message, severity }, whenShown);
    }
  }
}
