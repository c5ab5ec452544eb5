import { launch } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "TW606",
  category: "governance",
  summary: "nothing is pinned",
  severity: "info",
  confidence: "high",
  why: "A scan judges today's files. Without a lock, nothing shows that a server, a tool or a skill has changed since.",
  remedy: "Run `toolfence lock`, commit the lock, and run `toolfence verify` in CI.",
  *check({ servers, tools, skills, hooks }, { locked }) {
    const source = (servers[0]?.name ?? tools[0]?.name ?? skills[0]?.body ?? hooks[0]?.event)?.span.source;
    if (source && !locked)
      yield { span: { source, start: 0, end: 0 }, subject: "lock", message: "there is no `toolfence.lock.json`" };
  },
  shouldFlag: [launch("notes")],
  shouldNotFlag: [{ "README.md": "A project with no extensions.\n" }],
});
