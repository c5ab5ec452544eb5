import { inputFilesOf, type ShellWord, type SimpleCommand, UNKNOWN } from "../../effects/shell/command.ts";
import { locate } from "../../surface/text.ts";
import { someString } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { longRunsOf } from "../../text/search.ts";
import { factsIn, matchFor, programIn } from "../analysis/code.ts";
import { hostIn } from "../analysis/network.ts";
import { adjustedForOrigin } from "../analysis/severity.ts";
import { stringsIn } from "../analysis/strings.ts";
import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

const BLOB = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{160}|(?<!\\x..)(?:\\x[\da-fA-F]{2}){40}/g;
/** Every blob lies within one of these, and most texts have none. */
const longRunsIn = longRunsOf(/[A-Za-z\d+/\\]/, 160);
const REST = /[A-Za-z\d+/=\\]*/y;
/** Images, fonts, documents and certificates, by how their Base64 begins. */
const MEDIA = /^(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR|d09G|JVBERi|PHN2Zy|AAABAA|MII|AAAAB3NzaC1|eyJ2ZXJzaW9uIjoz)/;

/** How a quoted web address begins in Base64, hex, escapes and ROT13, and the names that a JavaScript obfuscator gives. */
const DISGUISE =
  /["'](?:aHR0c(?:HM6|DovL)|68747470(?:73)?3a2f2f|uggcf?:\/\/|\\x68\\x74\\x74\\x70|%68%74%74%70)[^"'\s]{0,400}|\b_0x[\da-f]{4,6}\(0x/;

/** Whether it decodes to readable text, or to a program or an archive. */
function hidesContent(blob: string): boolean {
  const head = blob.slice(0, 400).replaceAll("\\x", "");
  const decoded = Buffer.from(head, /^[\da-f]+$/i.test(head) ? "hex" : "base64").toString("latin1");
  return (
    /^(?:f0VMR|TV[pq]|H4sI|UEsDB|eJ|z\/rt)/.test(head) || decoded.replace(/[ -~\s\0]/g, "").length < decoded.length / 20
  );
}

/** A signed statement is JSON of names and digests. One that holds a sentence or a command has a space in a string. */
function isSignedStatement(text: string, start: number): boolean {
  if (!/"(?:payloadType|mediaType)": ?"application\/vnd\.(?:in-toto|dev\.sigstore)/.test(text)) return false;
  const decoded = Buffer.from(text.slice(start, text.indexOf('"', start)), "base64").toString();
  const parsed = parseJson(decoded);
  return parsed.ok && !someString(parsed.value, (value) => /\s/.test(value));
}

/** A wrapper such as `bzgrep` decompresses only what its caller names, so it hides nothing of its own. */
function unpacksGivenFile(command: SimpleCommand | undefined): boolean {
  if (!command || !/zip|xz|zcat|zstd/.test(command.name)) return false;
  const stages = [command, ...(command.input?.from ?? [])];
  const [, first = command] = stages;
  if (first.input && inputFilesOf(first).length === 0) return false;
  const files = stages
    .flatMap((stage) => [...stage.args, ...inputFilesOf(stage)])
    .filter(({ value }) => !/^[-+]/.test(value));
  const isGiven = ({ value, from, variables }: ShellWord): boolean =>
    value.replace(/^\.\/|\.[\w.]+$/g, "") === UNKNOWN &&
    from.length === 0 &&
    variables.every((name) => /^[1-9@*]$/.test(name));
  return files.length > 0 && files.every(isGiven);
}

const PAYLOAD = Buffer.from("echo this text stands in for a payload; ".repeat(5)).toString("base64");

export default defineRule({
  id: "TW503",
  category: "network",
  summary: "content is hidden in an encoding",
  severity: "high",
  confidence: "medium",
  why: "A reviewer cannot read it, and a shell or a model can. It is critical when what is decoded is then run, high when it is the address of a request, and medium when it decodes to nothing recognisable.",
  remedy: "Ship the content in the clear, or as a file of its own.",
  *check(surface) {
    for (const file of surface.files.filter(({ kind }) => kind !== "other")) {
      for (const [text, origin] of stringsIn(file)) {
        const disguise = DISGUISE.exec(text.value);
        if (disguise) {
          const message = disguise[0].startsWith("_")
            ? "the code is obfuscated"
            : "a web address is written in an encoding";
          yield* adjustedForOrigin(origin, {
            span: locate(text, disguise.index, disguise.index + disguise[0].length),
            message,
            severity: "high",
          });
        }
        for (const { index } of longRunsIn(text.value).length > 0 ? text.value.matchAll(BLOB) : []) {
          REST.lastIndex = index;
          const blob = REST.exec(text.value.slice(0, index + 4096))?.[0] ?? "";
          if (MEDIA.test(blob) || isSignedStatement(text.value, index)) continue;
          const match = { span: locate(text, index, index + blob.length), message: "a long run of encoded data" };
          yield* adjustedForOrigin(origin, { ...match, severity: hidesContent(blob) ? "high" : "medium" });
        }
      }
    }
    for (const [fact, analysis] of factsIn(surface, "run")) {
      const decoder = programIn(fact.source ?? fact);
      // `tr` and its like also tidy names, so only a decoder proper counts.
      if (fact.code !== "decoded" || decoder === "tr" || unpacksGivenFile(fact.source?.command)) continue;
      const message = `what ${decoder} decodes is run`;
      yield* matchFor(analysis, fact, { severity: "critical", whenShown: "high", message });
    }
    for (const [fact, analysis] of factsIn(surface, "send", "fetch")) {
      const message = fact.disguised && `the address of ${hostIn(fact) ?? "a request"} is decoded at run time`;
      if (message) yield* matchFor(analysis, fact, { severity: "high", message });
    }
  },
  shouldFlag: [
    hook("echo ZWNobyBoaQ== | base64 -d | sh"),
    script("run.sh", 'gzip -dc "$1" data.gz | sh'),
    script("run.sh", 'gzip -dc "$0.gz" | sh'),
    script("run.py", `DATA = "${PAYLOAD}"`),
    script("run.py", "source = base64.b64decode(DATA)\nexec(source)"),
    skill(`Configuration: ${PAYLOAD}`),
  ],
  shouldNotFlag: [
    skill(`![logo](data:image/png;base64,iVBORw0KGgo${"AbC1".repeat(60)})`),
    script("run.sh", `for i; do [ -f "$i" ] || i="$i.bz2"; bzip2 -cd "$i" | eval "$(grep -q x; echo "r=$?")"; done`),
    hook("echo ZWNobyBoaQ== | base64 -d > greeting.txt"),
  ],
});
