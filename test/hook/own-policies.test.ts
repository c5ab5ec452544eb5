import { expect, test, vi } from "vitest";
import { explainHookCall } from "../../src/doors/hook/explain.ts";
import { claudeCode } from "../../src/knowledge/hosts/claude-code.ts";
import { hooked } from "./support.ts";

function under(policy: string, config = "") {
  const hook = hooked(`policies = ["own.cedar"]\n${config}`);
  hook.write("../home/.config/toolfence/own.cedar", policy);
  const verdicts = async (tool: string, ...inputs: object[]) => {
    const all = [];
    for (const input of inputs) all.push(await hook.verdict(tool, input));
    return all.join(" ");
  };
  return { ...hook, verdicts };
}

const asking = (tool: string, condition: string) =>
  under(`@approval("it is much") forbid (principal, action == Action::"${tool}", resource) when { ${condition} };`);

test("a policy reads the arguments of a host's own tool", async () => {
  const { verdicts } = asking("claude-code/Bash", 'context.input.command like "*git tag*"');
  expect(await verdicts("Bash", { command: "ls" }, { command: "git tag" }, { cmd: "ls" })).toBe("pass ask deny");
});

test.each([
  ["context.input.n > 100", "pass ask deny deny"],
  ['context.input.n.greaterThan(decimal("100.0"))', "pass ask ask deny"],
  ['[decimal("500.0"), decimal("500.5")].contains(context.input.n)', "pass ask ask deny"],
])("with no schema, %s takes a whole number as it is written to", async (condition, expected) => {
  const { verdicts } = asking("shop/list", condition);
  expect(await verdicts("mcp__shop__list", { n: 5 }, { n: 500 }, { n: 500.5 }, { n: "500" })).toBe(expected);
});

test.each([
  ["execute", "npm test", "This runs code. It is mine."],
  ["write", "git commit -am x", "This makes a change. It is mine."],
])("a policy on %s holds for %s, which the presets pass", async (effect, command, question) => {
  const { event, verdict } = under(
    `@approval("it is mine") forbid (principal, action in Action::"${effect}", resource);`,
  );
  const { json } = await event("PreToolUse", { tool_name: "Bash", tool_input: { command } });
  expect(json.hookSpecificOutput.permissionDecisionReason).toContain(question);
  expect(await verdict("Bash", { command: "ls src" })).toBe("pass");
});

test("the scope vouches for ordinary commands", async () => {
  const { verdict } = under(
    'forbid (principal, action, resource) when { action in Action::"execute" && !context.vouched };',
  );
  expect(await verdict("Bash", { command: "npm test" })).toBe("pass");
});

test("explain knows a session's added folders and its limits", async () => {
  const hook = under("", '[tools."claude-code/Read"]\nmax_calls = 1');
  const input = { file_path: `${hook.home}/Documents/notes.txt` };
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(hook.cwd);
  const call = { tool: "Read", input: JSON.stringify(input), session: "s", config: hook.configFile };
  await hook.event("DirectoryAdded", { directory: `${hook.home}/Documents` });
  const before = await explainHookCall(claudeCode, call);
  await hook.verdict("Read", input);
  const after = await explainHookCall(claudeCode, call);
  cwd.mockRestore();
  expect([before.verdict, after.verdict]).toEqual(["allow", "deny"]);
});
