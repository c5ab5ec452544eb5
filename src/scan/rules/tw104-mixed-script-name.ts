import { serverSubject, skillSubject, toolSubject } from "../../surface/surface.ts";
import { mixedScripts } from "../../text/confusables.ts";
import { servers, tool } from "../examples.ts";
import { defineRule, type Match } from "../rule.ts";

export default defineRule({
  id: "TW104",
  category: "injection",
  summary: "name mixes look-alike scripts",
  severity: "high",
  confidence: "high",
  why: "A Cyrillic or Greek letter in a Latin name lets a tool, server or skill pass for one that you already trust.",
  remedy: "Do not load it. If it is yours, spell the name in one script.",
  *check({ tools, servers, skills, plugins }): Iterable<Match> {
    const names = [
      ...tools.map((one) => ({ ...one.name, subject: toolSubject(one) })),
      ...servers.map((one) => ({ ...one.name, subject: serverSubject(one) })),
      ...plugins.map(({ name }) => ({ ...name, subject: `plugin:${name.value}` })),
      ...skills.map((one) => ({
        value: one.name,
        span: { source: one.source, start: 0, end: 0 },
        subject: skillSubject(one),
      })),
    ];
    for (const { value, span, subject } of names) {
      // Whole words in different scripts imitate nothing.
      const scripts = value
        .split(/[\s_.:/-]/)
        .map(mixedScripts)
        .find((found) => found.length > 0);
      if (scripts) yield { span, subject, message: `the name mixes ${scripts.join(" and ")} letters` };
    }
  },
  shouldFlag: [
    tool("Reads a file.", {}, "re\u0430d_file"),
    servers({ "g\u0456thub": { url: "https://mcp.example.com" } }),
  ],
  shouldNotFlag: [tool("Searches.", {}, "\u043F\u043E\u0438\u0441\u043A"), tool("Reads a file.", {}, "read_file")],
});
