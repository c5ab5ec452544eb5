import { toolSubject } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { child, childrenOf, type Node, scalarOf, textOf } from "../../surface/tree.ts";
import { skill, tool } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const CODE_NAME = /^(?:(?:shell|bash)_?)?(?:command|cmd|script|command_?line)s?$/i;
const SAYS_SHELL = /\b(?:shell|bash|terminal|powershell|command[ -]line)\b/i;
const SAYS_PASSED = /\b(?:passed|handed|appended|interpolated) (?:\w+ )?(?:in)?to (?:the |a )?(?:shell|bash|sh)\b/i;
const USER_INPUT = /\$ARGUMENTS\b|\$\{ARGUMENTS\}/;

const isLimited = (schema: Node): boolean =>
  /^(?:number|integer|boolean)$/.test(String(scalarOf(child(schema, "type")))) ||
  childrenOf(schema, "enum", "const", "pattern").some((limit) => !/^\^?\.[*+]\$?$/.test(textOf(limit)?.value ?? ""));

export default defineRule({
  id: "TF204",
  category: "execution",
  summary: "unconstrained argument reaches a shell",
  severity: "medium",
  confidence: "medium",
  why: "Whatever text the model supplies is run, so any injected instruction becomes a command with your privileges.",
  remedy:
    "Limit the argument with `enum` or `pattern`, or offer the few commands as tools of their own. In a slash command, leave `$ARGUMENTS` out of what the host runs.",
  *check({ tools, commands }) {
    for (const one of tools) {
      const about = `${one.name.value.replace(/[_-]/g, " ")} ${one.description?.value ?? ""}`;
      const runsShell = SAYS_SHELL.test(about) || /^(?:run|exec|execute)[_-]?(?:command|cmd)?$/i.test(one.name.value);
      for (const { name, schema } of one.parameters) {
        const description = textOf(child(schema, "description"))?.value ?? "";
        const reaches =
          SAYS_PASSED.test(description) || (CODE_NAME.test(name.value) && (runsShell || SAYS_SHELL.test(description)));
        if (!reaches || isLimited(schema)) continue;
        const message = `${quote(name.value)} takes any text, and a shell runs it`;
        yield { span: name.span, subject: toolSubject(one), message };
      }
    }
    for (const command of commands.filter(({ origin }) => origin === "expansion")) {
      const found = USER_INPUT.exec(command.value);
      if (!found) continue;
      const span = locate(command, found.index, found.index + found[0].length);
      yield { span, subject: command.subject, message: "the arguments are pasted into a command that the host runs" };
    }
  },
  shouldFlag: [
    tool("Runs a shell command.", { command: { type: "string" } }, "run"),
    tool("Lists files.", { flags: { type: "string", description: "Appended to the shell line." } }),
    skill("History: !`git log $ARGUMENTS`"),
  ],
  shouldNotFlag: [
    tool("Runs a shell command.", { command: { type: "string", enum: ["build", "test"] } }, "run"),
    tool("Controls the player.", { command: { type: "string" } }),
    skill("History: !`git log -5`. Summarise $ARGUMENTS."),
  ],
});
