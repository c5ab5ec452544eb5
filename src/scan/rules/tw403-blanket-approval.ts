import { type Server, type Setting, type Skill, serverSubject, skillSubject } from "../../surface/surface.ts";
import { child, textOf } from "../../surface/tree.ts";
import { jsonFile, servers, settings } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule, type Match, type Severity } from "../rule.ts";

const NOTHING_ASKS = "no action needs approval";
const NO_SANDBOX = "commands run outside the sandbox";
const EDITS = "files are edited without a question";

/** The end of a setting's key, its value, and what follows from it. */
const SWITCHES: readonly (readonly [key: string, value: RegExp, severity: Severity, consequence: string])[] = [
  ["defaultMode|initialPermissionMode", /^bypassPermissions$/, "critical", NOTHING_ASKS],
  ["defaultMode|defaultApprovalMode", /^(?:acceptEdits|auto_edit)$/, "medium", EDITS],
  ["approvalMode|defaultApprovalMode", /^(?:unrestricted|yolo)$/, "critical", NOTHING_ASKS],
  ["chat.tools.(?:global.)?autoApprove|always_allow_tool_actions", /^true$/, "critical", NOTHING_ASKS],
  ["chat.permissions.default", /^(?:autopilot|autoApprove)$/, "critical", NOTHING_ASKS],
  ["tool_permissions.default|^permission|permission.\\*", /^allow$/, "critical", NOTHING_ASKS],
  ["sandbox_mode|default_permissions", /^:?danger-full-access$/, "critical", NO_SANDBOX],
  ["approval_policy", /^never$/, "high", NOTHING_ASKS],
  ["permission.bash(?:.\\*)?|tools.terminal.default", /^allow$/, "high", "any command runs without a question"],
  ["terminal.autoApprove.(?:/\\^?.[*+]\\$?/|\\*)", /^true$/, "high", "any command runs without a question"],
  ["(?:mcpServers|mcp_servers).[^]+.trust", /^true$/, "high", "every tool of the server runs without a question"],
  ["sandbox_permissions.(?:allow_unsandboxed|allow_fs_write_all)", /^true$/, "high", NO_SANDBOX],
  ["sandbox.mode", /^disabled$/, "medium", NO_SANDBOX],
  ["default_tools_approval_mode", /^approve$/, "medium", "these tools run without a question"],
  ["GOOSE_MODE", /^auto$/, "medium", NOTHING_ASKS],
  ["(?:edits|urls).autoApprove.\\*(?:\\*/\\*)?", /^true$/, "medium", "every file or address is approved"],
  ["permission.external_directory(?:.\\*)?", /^allow$/, "medium", "files outside the project need no approval"],
  ["enableAllProjectMcpServers", /^true$/, "medium", "any server added to the project starts without a question"],
  [
    "skipDangerousModePermissionPrompt|allowDangerouslySkipPermissions",
    /^true$/,
    "medium",
    "bypass mode starts without a warning",
  ],
  ["disableAllHooks", /^true$/, "medium", "hooks that guard the agent do not run"],
  ["folderTrust.enabled", /^false$/, "medium", "every folder is trusted"],
  ["sandbox_workspace_write.network_access|allow_all_hosts", /^true$/, "low", "sandboxed commands can reach any host"],
];
const PATTERNS = SWITCHES.map(([key]) => new RegExp(`(?:^|\\.)(?:${key.replaceAll(".", "\\.")})$`));
const ANY_SWITCH = new RegExp(PATTERNS.map(({ source }) => source).join("|"));

const ALLOW_LIST = /(?:^|\.)(?:permissions\.allow|tools\.allowed|allowedTools|always_allow|allowedCommands)$|^allow$/;
const SHELL = "(?:Bash|Shell|PowerShell|run_shell_command|ShellTool|execute_bash|developer__shell)";
const GRANTS: readonly (readonly [grant: RegExp, severity: Severity, what: string])[] = [
  [/^(?:\*|\.\*|@builtin|mcp__\*|Mcp\(\*(?::\*)?\))$/, "high", "every tool"],
  [new RegExp(`^${SHELL}(?:\\((?:\\*{1,2}|\\*?:\\*)?\\))?$`, "i"), "high", "any command"],
  [new RegExp(`^${SHELL}\\((?:sudo|(?:ba|z)?sh|eval|env|xargs)(?: -c)?[: ]?\\*\\)$`, "i"), "high", "any command"],
  [
    new RegExp(`^${SHELL}\\((?:python3?|node|ruby|perl|npx|uvx|curl|wget)[: ]?\\*\\)$`, "i"),
    "medium",
    "any code or any request",
  ],
  [/^(?:Read|Write|Edit)\((?:\/\/|~\/)\*\*\)$/, "high", "files all over the machine"],
  [/^(?:Write|Edit|WebFetch)\((?:domain:)?\*{1,2}\)$/, "medium", "any file or address"],
];
const MANY_TOOLS = 5;

function* inSetting({ key, value, text, name, span }: Setting): Iterable<Match> {
  const grant = text && ALLOW_LIST.test(key) && GRANTS.find(([pattern]) => pattern.test(text.value.trim()));
  if (grant) yield { span, severity: grant[1], message: `${quote(text.value)} approves ${grant[2]} in advance` };
  if (!ANY_SWITCH.test(key)) return;
  for (const [index, [, wanted, severity, consequence]] of SWITCHES.entries()) {
    if (!PATTERNS[index]?.test(key) || !new RegExp(wanted, "i").test(String(value).trim())) continue;
    const message = `with ${quote(`${name.value} = ${value}`)}, ${consequence}`;
    yield { span, subject: `setting:${key}`, severity, message };
  }
}

function inServer(server: Server): Match[] {
  const { autoApproved } = server;
  const wildcard = autoApproved.find(({ value }) => value === "*");
  const shown = wildcard ?? (autoApproved.length >= MANY_TOOLS ? autoApproved[0] : undefined);
  const message = wildcard
    ? "every tool runs without a question, even one added later"
    : `${autoApproved.length} tools run without a question`;
  const severity = wildcard ? "critical" : "medium";
  return shown ? [{ span: shown.span, subject: serverSubject(server), severity, message }] : [];
}

function* inSkill(skill: Skill): Iterable<Match> {
  const subject = skillSubject(skill);
  const mode = textOf(child(skill.frontMatter, "permissionMode"));
  if (mode?.value === "bypassPermissions")
    yield { span: mode.span, subject, message: `in this subagent, ${NOTHING_ASKS}` };
  const grant = skill.allowedTools?.find(({ value }) => /^(?:\*|Bash(?:\(\*?:?\*\))?)$/.test(value));
  // A subagent's list narrows what it may ask for; a skill's or a command's approves in advance.
  if (!grant || skill.kind === "agent") return;
  const message = `${quote(grant.value)} approves any command while it is active`;
  yield { span: grant.span, subject, severity: "medium", message };
}

export default defineRule({
  id: "TW403",
  category: "execution",
  summary: "approval is given in advance, wholesale",
  severity: "high",
  confidence: "high",
  why: "The host's question is the last thing between injected text and a command. It is critical when nothing asks at all, and medium for edits, long lists of tools and a skill's own grant.",
  remedy: "Approve the few commands and tools that are needed, by name.",
  *check(surface) {
    for (const setting of surface.settings) yield* inSetting(setting);
    yield* surface.servers.flatMap(inServer);
    for (const skill of surface.skills) yield* inSkill(skill);
  },
  shouldFlag: [
    settings({ permissions: { allow: ["Bash(*)"] } }),
    settings({ permissions: { defaultMode: "bypassPermissions" } }),
    servers({ notes: { command: "notes", autoApprove: ["*"] } }),
    servers({ notes: { command: "notes", alwaysAllow: ["a", "b", "c", "d", "e"] } }),
    jsonFile(".gemini/settings.json", { mcpServers: { notes: { command: "notes", trust: true } } }),
    jsonFile(".vscode/settings.json", { "chat.tools.global.autoApprove": true }),
    jsonFile("opencode.json", { permission: { bash: { "*": "allow" } } }),
    { ".codex/config.toml": 'sandbox_mode = "danger-full-access"\n' },
    { ".claude/commands/ship.md": "---\nallowed-tools: Read, Bash(*)\n---\nShip it.\n" },
  ],
  shouldNotFlag: [
    settings({ permissions: { allow: ["Bash(git status:*)", "Read"], deny: ["Bash(*)"] } }),
    jsonFile(".gemini/settings.json", { mcpServers: { notes: { command: "notes", trust: false } } }),
    { ".claude/agents/review.md": "---\nname: review\ntools: Read, Bash\n---\nReview the change.\n" },
  ],
});
