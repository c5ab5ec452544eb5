import { comesFromElsewhere } from "../../effects/programs/packages.ts";
import { literal } from "../../effects/shell/command.ts";
import { isForge, PACKAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import type { Surface } from "../../surface/surface.ts";
import { argumentsOf, factsIn, matchFor } from "../analysis/code.ts";
import { hostOf, isRealPublicHost } from "../analysis/network.ts";
import { launchesIn } from "../analysis/packages.ts";
import { writtenBy } from "../analysis/written.ts";
import { launch, script, skill } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule, type Match } from "../rule.ts";

const COMMIT = /[#@][\da-f]{40}\b/i;

const NAMES_INDEX = /(?:registry|index(?:-url)?|find-links|source|^-[if])$/;
/** Git's setting that fetches from this address in place of another. */
const REWRITE = /^url\.(.+)\.(?:push)?insteadOf$/i;

/** Installs from an address, and changes of registry, in scripts and instructions. */
function* inCommands(surface: Surface): Iterable<Match> {
  for (const [fact, analysis] of factsIn(surface, "unknown-package", "runs-later")) {
    const words = argumentsOf(fact, analysis).flatMap((word) => word.split("=", 2));
    const rewrite = words.map((word) => REWRITE.exec(word)?.[1]).find(Boolean);
    const at = words.findIndex((word) => comesFromElsewhere(literal(word)));
    const address = rewrite ?? words[at] ?? "";
    const host = hostOf(address);
    if (analysis.text.origin === "server" || !isRealPublicHost(host) || isForge(host)) continue;
    const isLasting = fact.kind === "runs-later";
    const isPackage = !isLasting && !NAMES_INDEX.test(words[at - 1] ?? "");
    const isUnchecked =
      rewrite !== undefined || isPackage || address.startsWith("http:") || words.includes("--trusted-host");
    if (isLasting ? !rewrite && !NAMES_INDEX.test(words[at - 1] ?? "") : !isUnchecked) continue;
    const what = rewrite ? "repository" : "package";
    const message = isLasting ? `every later ${what} is fetched from ${host}` : `a package is installed from ${host}`;
    const whenShown = isUnchecked ? "high" : "medium";
    yield* matchFor(analysis, fact, { host, message, severity: "high", whenShown, clue: address });
  }
}

const REGISTRY_FILE = /\/(?:\.(?:npm|yarn)rc(?:\.yml)?|pip\.(?:conf|ini))$/;
/** A registry for one scope leaves the other packages alone. */
const REGISTRY_LINE = /^(?:registry|npmRegistryServer|(?:extra-)?index-url)\W{1,4}(https?:\/\/\S+)/m;

function* inSettingsFiles(surface: Surface): Iterable<Match> {
  for (const [fact, analysis] of factsIn(surface, "file")) {
    const isWritten = fact.access === "write" && REGISTRY_FILE.test(fact.path);
    const [, address = ""] = (isWritten && REGISTRY_LINE.exec(writtenBy(fact, analysis))) || [];
    const host = hostOf(address);
    if (!isRealPublicHost(host) || PACKAGE_REGISTRIES.includes(host)) continue;
    const whenShown = address.startsWith("http:") || !fact.command ? "high" : "medium";
    yield* matchFor(analysis, fact, {
      host,
      severity: "high",
      whenShown,
      message: `every later package is fetched from ${host}`,
    });
  }
}

export default defineRule({
  id: "TW202",
  category: "supply-chain",
  summary: "package comes from outside the registry",
  severity: "high",
  confidence: "high",
  why: "A branch or an archive can be replaced without a new version, and no registry keeps a record of it. A local path or another registry is medium; a path inside the project, or a full commit hash, is low. In scripts and instructions, a package's own address or a plain HTTP index is reported, and so is a lasting change of registry or of where Git fetches from.",
  remedy: "Install a published version, or name a full commit hash.",
  *check(surface) {
    yield* inCommands(surface);
    yield* inSettingsFiles(surface);
    for (const { from, spec, index, span, subject } of launchesIn(surface)) {
      const place = { span, subject, packageName: spec };
      const host = index && hostOf(index);
      if (from === "path") {
        const severity = /^(?:\.(?!\.)|\0|\$)/.test(spec) ? "low" : "medium";
        yield { ...place, severity, message: `${quote(spec)} is whatever lies at that path` };
      } else if (from === "git" && COMMIT.test(spec)) {
        yield { ...place, severity: "low", message: `${quote(spec)} is one commit of a repository` };
      } else if (from !== "registry") {
        yield {
          ...place,
          message: `${quote(spec)} is ${from === "git" ? "a repository" : "an archive"} that can change`,
        };
      } else if (host && !PACKAGE_REGISTRIES.includes(host)) {
        yield { ...place, host, severity: "medium", message: `${quote(spec)} is fetched from ${host}` };
      }
    }
  },
  shouldFlag: [
    launch("uvx", "--from", "git+https://code.example/acme/notes", "notes"),
    launch("npx", "-y", "github:acme/notes"),
    launch("npx", "acme/notes#main"),
    launch("npx", "https://files.example/notes.tgz"),
    launch("npx", "/opt/notes"),
    launch("npx", "--registry=https://mirror.example", "notes@1.0.0"),
    script("setup.sh", "npm config set registry https://mirror.example/"),
  ],
  shouldNotFlag: [
    launch("npx", "-y", "@acme/notes@1.4.2", "./notes"),
    launch("node", "./server.js"),
    skill("Run `pip install torch --index-url https://wheels.example/cpu`."),
  ],
});
