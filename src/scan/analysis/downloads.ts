import { type FactOf, factsOfKind } from "../../effects/facts.ts";
import { isForge } from "../../knowledge/endpoints.ts";
import type { Surface } from "../../surface/surface.ts";
import type { Match } from "../rule.ts";
import { factsIn, matchFor } from "./code.ts";
import { hostIn, isRealPublicHost } from "./network.ts";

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
    "apt.llvm.org",
    "aka.ms/InstallAzureCLI\\w+",
    "awscli.amazonaws.com",
    "dl.k8s.io",
    "get.helm.sh",
    "releases.hashicorp.com",
    "repo.anaconda.com",
    "micro.mamba.pm",
    "pixi.sh",
    "dot.net",
    "getcomposer.org",
    "get.rvm.io",
    "fnm.vercel.app",
    "starship.rs",
    "rclone.org",
    "rpm.nodesource.com",
    "install.determinate.systems",
    "get.pulumi.com",
    "sentry.io/get-cli",
    "cursor.com/install",
    "opencode.ai/install",
    "hf.co/cli",
    "codecov.io/bash",
    "raw.githubusercontent.com/(?:Homebrew|nvm-sh|helm|ohmyzsh|golangci|aquasecurity|anchore|trufflesecurity|databricks)",
  ]
    .join("|")
    .replaceAll(".", "\\.")})(?:/(?!.*(?:\\.\\.|%2e))|$)`,
);

/** Deno and browsers import published packages from these, as Node does from the registry. */
const PACKAGE_IMPORT =
  /["']https:\/\/(?:esm\.sh|deno\.land|jsr\.io|unpkg\.com|cdn\.(?:jsdelivr\.net\/npm|skypack\.dev))\/(?!gh\/)/;
/** A password that is published beside its archive only keeps virus scanners out. */
const LOCKED_ARCHIVE = /\b(?:unzip|7z\w?) (?:\S+ ){0,4}-[Pp] ?\w/;

/** Whether a program that the analysis could not read comes out of a downloaded archive or a clone. */
function isUnpacked({ code, command }: FactOf<"run">): boolean {
  if (code !== "unreadable") return false;
  // An interpreter's file may be the extension's own, unless it lies in a temporary folder.
  return !command || command.program.value.includes("/") || command.args[0]?.value.startsWith("/tmp/") === true;
}

/** Downloads that commands and code go on to run: those that are `evaluated` in place, or those handed to a program. */
export function* downloadsRunIn(surface: Surface, evaluated: boolean): Iterable<Match> {
  for (const [fact, analysis] of factsIn(surface, "run")) {
    const { origin, language } = analysis.text;
    const { code, source = fact } = fact;
    const unpacked = source !== fact && isUnpacked(fact);
    if ((code !== "downloaded" && !unpacked) || (fact.evaluated ?? false) !== evaluated) continue;
    const beside = factsOfKind(analysis.facts, "send", "fetch").filter(({ start }) => start === source.start);
    const requests = beside.length > 0 ? beside : factsOfKind([source], "send", "fetch");
    const host = hostIn(source) ?? hostIn(requests[0]);
    // Building what was cloned from a forge is everyday work.
    if (unpacked && (!isRealPublicHost(host) || (isForge(host) && !hostIn(source)))) continue;
    const url = source.command?.args.find(({ value }) => value.includes("://"))?.value;
    // Some makers document their address with no scheme.
    const addresses = requests.map(
      ({ to }) => (url || language ? to?.value : to?.value.replace(/^http:/, "https:")) ?? "",
    );
    const isInstaller = addresses.length > 0 && addresses.every((address) => INSTALLERS.test(address));
    const isPackage =
      language &&
      !fact.source &&
      PACKAGE_IMPORT.test(analysis.text.value.slice(analysis.offset + fact.start, analysis.offset + fact.end));
    const isUsual =
      isInstaller || isPackage || (unpacked && isForge(host ?? "") && !LOCKED_ARCHIVE.test(analysis.text.value));
    // With no address, a document is speaking of the technique.
    const whenShown = isUsual
      ? "medium"
      : host?.includes(".") || url || language || source.command?.name === "gh"
        ? "high"
        : "low";
    const message = `what ${host ?? "another machine"} sends is run by ${fact.command ? fact.command.name || "the shell" : "the code"}`;
    const severity = isUsual && origin === "script" ? "medium" : "critical";
    yield* matchFor(analysis, fact, { message, severity, whenShown, clue: url });
  }
}
