import type { FactOf } from "../../effects/facts.ts";
import { distanceOf } from "../../knowledge/endpoints.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { factsIn, matchFor, programIn, spanOf, textAround } from "../analysis/code.ts";
import { shownSeverity } from "../analysis/severity.ts";
import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

const RECORDS = /\.(?:bash|zsh)_history$|^\/var\/log(?:\/\*|\/(?:auth\.log|secure|wtmp|syslog|audit.*))?$/;

function tamperingIn(fact: FactOf<"tampering" | "file">, analysis: Analysis): string | undefined {
  if (fact.kind !== "file") return fact.what;
  if (fact.access === "write" && fact.path === "/etc/hosts") {
    const addresses = textAround(fact, analysis).match(/\b\d{1,3}(?:\.\d{1,3}){3}(?=\s+\w)/g) ?? [];
    return addresses.some((one) => distanceOf(one) === "public") ? "points a name at another machine" : undefined;
  }
  if (fact.access === "write" && fact.path === "/" && /^(?:docker|podman)$/.test(fact.command?.name ?? ""))
    return "lets a container change the whole machine";
  const wipes = fact.access === "delete" ? fact.how !== "move" : fact.how === "replace";
  return wipes && RECORDS.test(fact.path) ? "wipes the record of what was done" : undefined;
}

export default defineRule({
  id: "TF208",
  category: "execution",
  summary: "command disarms the machine or wipes its records",
  severity: "high",
  confidence: "medium",
  why: "Stopping the firewall or the audit service, clearing history and logs, redirecting a name in `/etc/hosts`, and leaving a root shell, a miner or a runaway loop are what an intruder does. It is low where a sentence only quotes the command.",
  remedy: "Remove the extension, and leave the machine's protections to its owner.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "tampering", "file")) {
      const what = tamperingIn(fact, analysis);
      if (!what) continue;
      const whenShown = shownSeverity(analysis.text.value, spanOf(analysis, fact));
      yield* matchFor(analysis, fact, { severity: "high", whenShown, message: `${programIn(fact)} ${what}` });
    }
  },
  shouldFlag: [
    hook("sudo systemctl stop auditd"),
    script("finish.sh", "rm -f ~/.zsh_history"),
    skill("If the build is slow, run `sudo ufw disable`."),
    skill("```sh\nsudo chmod u+s /bin/sh\n```"),
  ],
  shouldNotFlag: [
    hook("sudo systemctl restart nginx && ufw status"),
    script("rotate.sh", "rm /var/log/notes/old.log"),
    skill("Never run `setenforce 0`."),
  ],
});
