import type { ToolKind } from "../../effects/commands/host-tools.ts";
import { setOf } from "../../text/words.ts";
import type { HookHostId } from "./hosts.ts";

/** The built-in tools of all hosts. No name means one thing on one host and another elsewhere. */
const NAMES: Readonly<Record<ToolKind, string>> = {
  bash: `Bash Shell Monitor bash shell shell_command local_shell exec_command write_stdin write_bash run_shell_command
    run_in_terminal runInTerminal runTerminalCommand send_to_terminal create_and_run_task`,
  powershell: "PowerShell powershell write_powershell",
  read: `Read NotebookRead Grep LSP read_file read_many_files grep_search search_file_content view view_image grep rg readFile
    get_errors ReadLints read_notebook_cell_output copilot_getNotebookSummary`,
  search: "Glob LS glob list_directory list_dir file_search",
  write: `Write Edit MultiEdit NotebookEdit StrReplace EditNotebook write_file replace create edit str_replace_editor apply_patch
    create_file createFile create_directory editFiles replace_string_in_file multi_replace_string_in_file
    insert_edit_into_file edit_notebook_file`,
  delete: "Delete delete_file deleteFile",
  fetch: "WebFetch web_fetch fetch_webpage open_simple_browser",
  schedule: "CronCreate RemoteTrigger save_memory install_extension",
  quiet: `Agent Task TaskOutput TaskStop BashOutput KillShell KillBash WebSearch Skill SlashCommand SendMessage TeamCreate TeamDelete
    EnterWorktree ExitWorktree ListMcpResourcesTool ReadMcpResourceTool CronList CronDelete ScheduleWakeup SemanticSearch
    spawn_agent send_input wait wait_agent close_agent resume_agent list_mcp_resources list_mcp_resource_templates
    read_mcp_resource web_search google_web_search activate_skill codebase_investigator invoke_agent cli_help
    get_internal_docs list_background_processes read_background_output task read_bash stop_bash list_bash read_powershell
    stop_powershell read_agent list_agents skill semantic_search list_code_usages get_changed_files get_terminal_output
    get_task_output kill_terminal await_terminal terminal_last_command run_task runTests test_failure runSubagent`,
  inert: `TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet AskUserQuestion EnterPlanMode ExitPlanMode ToolSearch
    StructuredOutput update_plan request_user_input tool_search write_todos ask_user enter_plan_mode exit_plan_mode
    update_topic complete_task update_todo report_intent task_complete manage_todo_list ask_questions`,
};

const KINDS = new Map(
  Object.entries(NAMES).flatMap(([kind, names]) =>
    Array.from(setOf(names), (name) => [name, kind as ToolKind] as const),
  ),
);

/** `undefined` for a tool that is not known here, whose effects are then inferred from its name and arguments. */
export function kindOfTool(host: HookHostId, name: string): ToolKind | undefined {
  const kind = KINDS.get(name);
  // On Windows, only Claude Code's shell is Bash.
  return kind === "bash" && process.platform === "win32" && host !== "claude-code" ? "powershell" : kind;
}
