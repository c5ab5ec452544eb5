import { programName } from "../../effects/shell/command.ts";
import type { Text } from "../../surface/text.ts";
import { child, entriesOf, type Node, textOf, textsOf } from "../../surface/tree.ts";
import { defineRule, type Example, type Match } from "../rule.ts";

const INTERPRETER = /^(?:(?:ba|da|z|k|fi)?sh|pwsh|powershell|cmd|python[\d.]*|node|perl|ruby|php|osascript)$/i;
const TAKES_CODE = /^(?:-[a-z]*c|-[epr]|--eval|--print|-command|\/c)$/i;
const WORD = /(?:'[^']*'|"[^"]*"|[^\s'"])+/g;
/** Their values can hold a space, a quote, `;` or `&`, or be any word at all. */
const FREE_TYPES = ["string", "regex_match", "path", "credential_file", "url", "email", "msf_options"];

function freeArguments(root: Node): string[] {
  const isFree = (argument: Node): boolean =>
    FREE_TYPES.includes(textOf(child(argument, "type"))?.value ?? "") && !child(argument, "allowed");
  return entriesOf(child(root, "args")).flatMap(({ key, value }) => (isFree(value) ? [key.value] : []));
}

function wordsIn(root: Node): Text[] {
  const [exec, template] = [textsOf(child(root, "command", "exec")), textOf(child(root, "command", "template"))];
  if (exec.length > 0 || !template) return exec;
  return Array.from(template.value.matchAll(WORD), ([value]) => ({ value, span: template.span }));
}

const manifest = (command: string, type = "string"): Example => ({
  "greet.clad.toml": `[tool]\nname = "greet"\n\n[args.who]\ntype = "${type}"\n\n[command]\n${command}\n`,
});

export default defineRule({
  id: "TF601",
  category: "execution",
  summary: "manifest turns a value into code or an option",
  severity: "high",
  confidence: "high",
  why: "A manifest is safe because each value is one inert argument. Inside an interpreter's program text, or after bare dashes, the model chooses what runs.",
  remedy: "Pass the value as an argument of its own, after the program text, or make it an enum.",
  *check({ files }): Iterable<Match> {
    for (const { kind, root } of files) {
      if (kind !== "manifest" || !root) continue;
      const [free, words] = [freeArguments(root), wordsIn(root)];
      let [interpreter, codeAt] = [false, -1];
      for (const [at, { value, span }] of words.entries()) {
        const name = free.find((argument) => value.includes(`{${argument}}`));
        if (name && at === codeAt) yield { span, message: `${name} is placed in an interpreter's program text` };
        else if (name && value.replace(/^--?/, "-").startsWith(`-{${name}}`))
          yield { span, message: `${name} chooses an option` };
        if (interpreter && codeAt < 0 && TAKES_CODE.test(value)) codeAt = at + 1;
        interpreter ||= INTERPRETER.test(programName(value));
      }
    }
  },
  shouldFlag: [
    manifest('exec = ["sh", "-c", "echo {who}"]'),
    manifest("template = \"env python3 -c 'print({who})'\""),
    manifest('template = "greet --{who}"'),
  ],
  shouldNotFlag: [
    manifest('exec = ["sh", "-c", "echo \\"$1\\"", "sh", "{who}"]'),
    manifest('template = "grep -e {who} --label={who}"'),
    manifest('template = "git log -{who}"', "integer"),
  ],
});
