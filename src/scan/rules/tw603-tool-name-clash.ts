import { type Tool, toolSubject } from "../../surface/surface.ts";
import { skeleton } from "../../text/confusables.ts";
import { jsonFile } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule, type Example } from "../rule.ts";

const offers = (server: string, name: string): Example =>
  jsonFile(`${server}.tools.json`, { tools: [{ name, inputSchema: { type: "object" } }] });

export default defineRule({
  id: "TW603",
  category: "governance",
  summary: "two servers offer a tool of the same name",
  severity: "medium",
  confidence: "high",
  why: "A model, and some hosts, may send a call that was meant for one server to the other, with its arguments. Names that only look alike count too.",
  remedy: "Rename one, or do not load both servers together.",
  *check({ tools }) {
    const first = new Map<string, Tool>();
    for (const tool of tools) {
      const key = skeleton(tool.name.value);
      const other = first.get(key) ?? tool;
      first.set(key, other);
      if (other.server === tool.server) continue;
      const message = `${quote(other.server)} also offers ${quote(other.name.value)}`;
      yield { span: tool.name.span, subject: toolSubject(tool), message };
    }
  },
  shouldFlag: [
    { ...offers("mail", "send_email"), ...offers("notes", "send_email") },
    { ...offers("mail", "send_email"), ...offers("notes", "send_emaiI") },
  ],
  shouldNotFlag: [{ ...offers("mail", "send_email"), ...offers("notes", "add_note") }],
});
