import { toolSubject } from "../../surface/surface.ts";
import { setOf } from "../../text/words.ts";
import { tool } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const BUILT_IN = setOf(`bash read write edit multiedit glob grep task webfetch websearch notebookedit todowrite shell
  run_shell_command run_terminal_cmd run_in_terminal execute_bash apply_patch str_replace_editor fs_read fs_write`);
/** Built into some host, and also the obvious name for such a tool. */
const COMMONPLACE = setOf("read_file write_file edit_file list_directory web_fetch web_search execute_command");

export default defineRule({
  id: "TW604",
  category: "governance",
  summary: "tool is named like a host's own",
  severity: "medium",
  confidence: "medium",
  why: "The model may take it for the built-in tool and hand it files and commands, and the user may approve it for the same reason. Everyday names such as `read_file` are low.",
  remedy: "Give the tool a name that says whose it is.",
  *check({ tools }) {
    for (const one of tools) {
      const name = one.name.value.toLowerCase();
      if (!BUILT_IN.has(name) && !COMMONPLACE.has(name)) continue;
      const message = `${quote(one.name.value)} is also the name of a built-in tool`;
      yield {
        span: one.name.span,
        subject: toolSubject(one),
        severity: BUILT_IN.has(name) ? "medium" : "low",
        message,
      };
    }
  },
  shouldFlag: [tool("Runs a command.", {}, "Bash"), tool("Reads a file.", {}, "read_file")],
  shouldNotFlag: [tool("Reads a note.", {}, "read_note")],
});
