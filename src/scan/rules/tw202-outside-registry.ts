import { PACKAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { launch } from "../examples.ts";
import { defineRule } from "../rule.ts";
import { hostOf } from "../signs/network.ts";
import { launchesIn } from "../signs/packages.ts";
import { quote } from "../signs/standing.ts";

const COMMIT = /[#@][\da-f]{40}\b/i;

export default defineRule({
  id: "TW202",
  category: "supply-chain",
  summary: "package comes from outside the registry",
  severity: "high",
  confidence: "high",
  why: "A branch or an archive can be replaced without a new version, and no registry keeps a record of it. A local path or another registry is medium; a path inside the project, or a full commit hash, is low.",
  remedy: "Install a published version, or name a full commit hash.",
  *check(surface) {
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
  ],
  shouldNotFlag: [launch("npx", "-y", "@acme/notes@1.4.2", "./notes"), launch("node", "./server.js")],
});
