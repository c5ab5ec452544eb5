import { expect, test } from "vitest";
import { hooked } from "./support.ts";

const LIST = { command: "ls" };
const limited = (address) => hooked(`[tools."${address}"]\nmax_calls = 5`);

test.each(["claude-code/bash", "claude_code/Bash", "claude-code/RunBash"])(
  "a rule for %s holds the host's tool that was meant, and no other",
  async (address) => {
    const { event, verdict } = limited(address);
    const { json } = await event("PreToolUse", { tool_name: "Bash", tool_input: LIST });
    expect(json.hookSpecificOutput.permissionDecisionReason).toContain('Did you mean "claude-code/Bash"');
    expect(await verdict("Glob", { pattern: "*.ts" })).toBe("pass");
  },
);

test.each(["claude-code/Bash", "claude-code/BashOutput", "claude-code/SomethingNew", "codex/bash", "mail/lists"])(
  "a rule for %s holds nothing",
  async (address) => {
    const { verdict } = limited(address);
    expect([await verdict("Bash", LIST), await verdict("mcp__mail__list", {})]).toEqual(["pass", "pass"]);
  },
);

test("policy check finds a misspelt tool of a host", () => {
  const { status, stdout } = limited("claude-code/bash").run(["policy", "check"]);
  expect([status, stdout]).toEqual([1, expect.stringContaining('Did you mean "claude-code/Bash"')]);
});
