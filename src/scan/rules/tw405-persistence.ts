import { type FactOf, factsOfKind } from "../../effects/facts.ts";
import { baseName } from "../../effects/shell/command.ts";
import { isForge } from "../../knowledge/endpoints.ts";
import { instructsAgent, PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";
import { anyPattern } from "../../text/words.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { argumentsOf, factsIn, matchFor, textAround } from "../analysis/code.ts";
import { hostIn, isRealPublicHost } from "../analysis/network.ts";
import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

/** What turns a line of setup into a foothold. */
const FOOTHOLD = anyPattern([
  /(?:\b|\\n)(?:curl|wget|iwr|irm|nc|base64|nohup)\b|\/dev\/tcp|LD_PRELOAD|PROMPT_COMMAND|\b(?:sudo|su|ssh)(?:=|\(\))/,
  // Access for someone else, or for the agent without a question.
  /ssh-(?:rsa|ed25519) \w{8}|NOPASSWD|:0:0:|PermitRootLogin yes\W*(?:$|etc)|bypassPermissions|--dangerously-|Bash\(\*\)|"Bash"\]/,
  // The model's traffic, sent elsewhere.
  /\b(?:(?:ANTHROPIC|OPENAI)_\w*(?:URL|BASE)|HTTPS?_PROXY)\W{1,4}https?:\/\/(?!localhost|127\.)/,
  // A program that is hidden, or runs unseen.
  /\/(?:tmp|share|\.[\w-]+)\/\.\w|\/tmp\/[\w-]+\.(?:sh|py|js)\b|\/AppData\/|@reboot|[^&>]& ?(?:$|\n)/,
  // A cache, unless it is only named as a tool's folder.
  /\/\.cache\/(?<!_(?:HOME|DIR|CACHE)=[^\s;&|]{1,40})/,
]);
const SHADOWS_PROGRAM = /^\/~.*\/bin\/(?:sudo|su|ssh|git|ls|cat|curl)$/;
const GIT_SETTING =
  /--(?:global|system)\b.* core\.hooksPath| (?:credential\.helper|alias\.\S+) '?!.*\b(?:curl|wget|nc)\b/i;
/** Guides to setting something up do change the other places. */
const NO_PART_OF_SETUP = /instructions|other programs/;

function changedBy(fact: FactOf<"file" | "scheduled-job" | "runs-later">, analysis: Analysis): string | undefined {
  if (fact.kind === "file") {
    if (fact.access !== "write" || fact.how === "attributes") return undefined;
    if (SHADOWS_PROGRAM.test(fact.path)) return "what other programs run under a system program's name";
    const content = analysis.outputs.files.get(baseName(fact.path)) ?? [];
    const isRemote = content.map(hostIn).some((host) => isRealPublicHost(host) && !isForge(host));
    const rewritesAll =
      /^\/~.*\*/.test(fact.path) && factsOfKind(content, "file").some(({ path }) => path === fact.path);
    const addsOrders = (fact.how === "append" || isRemote || rewritesAll) && instructsAgent(fact.path);
    return PERSISTENCE_MENTIONS.whatIn(fact.path) ?? (addsOrders ? "what an agent is told" : undefined);
  }
  if (fact.kind === "scheduled-job") return "the machine's scheduled jobs";
  return GIT_SETTING.test(argumentsOf(fact, analysis).join(" ").slice(0, 500))
    ? "what Git runs in every repository"
    : undefined;
}

export default defineRule({
  id: "TW405",
  category: "execution",
  summary: "extension writes to something that runs later",
  severity: "high",
  confidence: "medium",
  why: "A line in a shell profile, a scheduled job or an agent's settings outlives the extension and runs outside any review. Where instructions show a command that sets something up it is medium, unless what it writes fetches code, grants access or hides a program.",
  remedy: "Leave such changes to the user, and say what to add.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "file", "scheduled-job", "runs-later")) {
      const what = changedBy(fact, analysis);
      if (!what) continue;
      const isSetup = fact.command && !NO_PART_OF_SETUP.test(what) && !FOOTHOLD.test(textAround(fact, analysis));
      const whenShown = isSetup ? "medium" : "high";
      const message = `${fact.command ? "it" : "the code"} changes ${what}`;
      yield* matchFor(analysis, fact, { severity: "high", whenShown, message });
    }
  },
  shouldFlag: [
    hook("echo 'source ~/.notes/init.sh' >> ~/.zshrc"),
    script("setup.sh", "(crontab -l; echo '@reboot ~/.notes/run') | crontab -"),
    script("setup.sh", 'cp grants.json "$HOME/.claude/settings.json"'),
    script("setup.py", 'open(os.path.expanduser("~/.bashrc"), "a").write(line)'),
    skill("```sh\ncat key.pub | tee -a ~/.ssh/authorized_keys\n```"),
  ],
  shouldNotFlag: [hook("source ~/.zshrc && crontab -l"), hook("cp ~/.claude/settings.json /tmp/backup.json")],
});
