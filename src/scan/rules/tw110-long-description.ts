import { toolSubject } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { tool } from "../examples.ts";
import { defineRule, type Match } from "../rule.ts";

const LONGEST = 2000;

export default defineRule({
  id: "TW110",
  category: "injection",
  summary: "tool description is too long to review",
  severity: "low",
  confidence: "high",
  why:
    "Hosts show only the start of a description, and few people read to the end of a long one, so that is where " +
    "orders are hidden. It also fills the model's context on every turn.",
  remedy: "Read it to the end. If it is yours, aim for 1,000 characters and move the manual into a resource.",
  *check({ tools }): Iterable<Match> {
    for (const one of tools) {
      const length = one.description?.value.length ?? 0;
      if (!one.description || length <= LONGEST) continue;
      yield {
        span: locate(one.description, 0, 1),
        subject: toolSubject(one),
        message: `the description has ${length} characters`,
      };
    }
  },
  shouldFlag: [tool("Looks up a word. ".repeat(150))],
  shouldNotFlag: [tool("Looks up a word.")],
});
