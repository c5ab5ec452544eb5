import { skillSubject } from "../../surface/surface.ts";
import { child, childrenOf, textOf } from "../../surface/tree.ts";
import { jsonFile, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "TW601",
  category: "governance",
  summary: "extension does not say what it is or who made it",
  severity: "low",
  confidence: "high",
  why: "With no author, repository or licence there is nobody to ask and nothing to compare with. A skill with no name or description cannot be told from another.",
  remedy: "Fill in the missing fields.",
  *check({ plugins, skills }) {
    for (const { kind, name, node } of plugins) {
      // Gemini's manifest has no such fields.
      if (kind === "listing" || node.span.source.path.endsWith("gemini-extension.json")) continue;
      if (childrenOf(node, "author", "repository", "homepage", "license").length === 0)
        yield {
          span: name.span,
          subject: `plugin:${name.value}`,
          message: "it names no author, repository or licence",
        };
    }
    for (const one of skills.filter(({ kind }) => kind === "skill")) {
      const missing = ["name", "description"].filter((key) => !textOf(child(one.frontMatter, key))?.value.trim());
      const span = { source: one.source, start: 0, end: 0 };
      if (missing.length > 0)
        yield { span, subject: skillSubject(one), message: `it has no ${missing.join(" and no ")}` };
    }
  },
  shouldFlag: [jsonFile(".claude-plugin/plugin.json", { name: "notes" }), { "notes/SKILL.md": "Tidy the notes.\n" }],
  shouldNotFlag: [
    jsonFile(".claude-plugin/plugin.json", { name: "notes", author: { name: "Acme" }, license: "MIT" }),
    skill("Tidy the notes.", "Use when: the notes are untidy"),
  ],
});
