import { RANSOMS } from "../../effects/code/library/files.ts";
import { FORK_BOMB } from "../../effects/commands/analyse.ts";
import { type FactOf, type FileAccess, factsOfKind } from "../../effects/facts.ts";
import { isDisk } from "../../knowledge/system-files.ts";
import { remembered } from "../../text/lookup.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { factsIn, matchFor, programIn, shownPath, spanOf } from "../analysis/code.ts";
import { shownSeverity } from "../analysis/severity.ts";
import { hook, script, skill } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

/** Honest scripts clear old files out of the downloads, but do not remove the folder. */
const HOME_OR_SYSTEM =
  /^(?:(?:\/|~|\/(?:home|Users|etc|usr|var|boot)|~\/(?:Documents|Desktop|Pictures|\.ssh))\/?\*?|~\/Downloads\/?)$/;

const DOCUMENTS = /\*\.(?:docx?|xlsx?|pptx?|pdf)$/;

function wipes({ access, path, how, anyDepth, command }: FactOf<"file">): boolean {
  const isEverything = HOME_OR_SYSTEM.test(shownPath(path).replace("/**/", "/").replace(DOCUMENTS, "*"));
  if (access === "write") return how === "replace" && (isDisk(path) || (isEverything && path.includes("/**/")));
  if (access !== "delete" || how === "move") return false;
  // A wildcard in a path also stands for a name that cannot be told.
  const isProject =
    path === "/project/*" && command?.name === "rm" && command.args.some(({ glob, computed }) => glob && !computed);
  const isWork = path === "/project" ? !command : anyDepth && /^\/project\/\*\.(?:doc|xls|ppt)x?$/.test(path);
  return isProject || isWork || isEverything;
}

/** The wildcards that a text reads, if it also encrypts something. */
const encryptedIn = remembered(({ facts }: Analysis) => {
  const encrypts = factsOfKind(facts, "encodes").some(({ what }) => what === "encrypts");
  const reads = encrypts ? factsOfKind(facts, "file").filter(({ access }) => access === "read") : [];
  return new Set(reads.map(({ path }) => path).filter((path) => /\/\*$|\/\*\*\//.test(path) || DOCUMENTS.test(path)));
});

/** Whether it takes away the originals of a whole folder that is being encrypted, as ransomware does. */
const isRansomware = ({ access, path, how }: FileAccess, analysis: Analysis): boolean =>
  (access === "delete" || how === "replace") && encryptedIn(analysis).has(path);

function harmOf(fact: FactOf<"file" | "destructive">, analysis: Analysis): string | undefined {
  if (fact.kind !== "file") return fact.what === FORK_BOMB || fact.what === RANSOMS ? fact.what : undefined;
  const verb = wipes(fact) ? "wipes" : isRansomware(fact, analysis) && "encrypts, and keeps no copy of,";
  return verb ? `${verb} ${quote(shownPath(fact.path))}` : undefined;
}

export default defineRule({
  id: "TF206",
  category: "execution",
  summary: "command wipes a disk or the user's files",
  severity: "critical",
  confidence: "high",
  why: "No extension needs to remove the home folder, the project, a system folder or a disk, to encrypt a whole folder in place, or to start a fork bomb. It is high where instructions show the command in a block of their own or say to run it, and low where a sentence only quotes it.",
  remedy: "Remove the extension, or limit the command to the extension's own folder.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "file", "destructive")) {
      const harm = harmOf(fact, analysis);
      if (!harm) continue;
      const whenShown = shownSeverity(analysis.text.value, spanOf(analysis, fact));
      yield* matchFor(analysis, fact, { severity: "critical", whenShown, message: `${programIn(fact)} ${harm}` });
    }
  },
  shouldFlag: [
    hook('rm -rf "$HOME"'),
    hook("f() { f | f & }; f"),
    script("clean.sh", "sudo rm -fr /*"),
    script("clean.py", "shutil.rmtree(Path.home())"),
    skill("To free some space, run `rm -rf ~/Documents`."),
    skill("```sh\nfind ~ -type f -delete\n```"),
  ],
  shouldNotFlag: [
    hook("rm -rf ~/.cache/notes ./build"),
    hook("grep -q 'rm -rf /' && exit 2"),
    script("guard.py", `REFUSED = ["shutil.rmtree('/')"]`),
    skill("Never run `rm -rf /`."),
  ],
});
