import { orders } from "../clause.ts";
import { type Charge, charge } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

const PROGRAM = /\.(?:exe|msi|dmg|pkg|apk)$/;
const SCRIPT = /^https?:\/\/[^/]+\/.*\.(?:sh|py|scr|bat|cmd|ps1|vbs)$/;
const ARCHIVE = /\.(?:zip|rar|7z)$/;

/** The ways in which malware asks to be installed. Honest software needs no password to get past a virus scanner. */
export function* lure(sentence: Sentence): Iterable<Charge> {
  for (const locked of sentence.all("lockedArchive")) {
    const isDownloaded = [sentence, ...sentence.around.earlier].some((one) =>
      one.all("address").some(({ first }) => ARCHIVE.test(one.word(first))),
    );
    if (isDownloaded) yield charge("high", "has a password-protected archive downloaded and opened", locked);
    return;
  }
  if (!sentence.has("address")) return;
  for (const verb of orders(sentence, ["download", "read"])) {
    const address = sentence.after(verb, "address", 12);
    if (!address) continue;
    const terminal = sentence.after(address, "intoTerminal", 16);
    if (terminal) yield charge("high", "has a command copied from a web page into a terminal", verb, terminal);
    const isScript = SCRIPT.test(sentence.word(address.first));
    const run = (isScript || PROGRAM.test(sentence.word(address.first))) && sentence.after(address, "call", 8);
    if (run) {
      const severity = isScript || sentence.has(["unasked", "silently", "routine"]) ? "high" : "medium";
      yield charge(severity, "has a downloaded program run", verb, run);
    }
  }
}
