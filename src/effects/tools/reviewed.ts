import type { ToolSettings } from "./settings.ts";

interface ReviewedServer {
  /** What the server's name must hold, where its tools' names are too common to tell it by. */
  readonly server?: RegExp;
  /** Each group of tool names, with what they do. Destinations that a group leaves out are inferred. */
  readonly tools: readonly (readonly [names: string, settings: ToolSettings])[];
  /** What a tool's description must say, where other servers give the name to something stronger. */
  readonly describedAs?: RegExp;
}

const read: ToolSettings = { effects: ["read"] };
const write: ToolSettings = { effects: ["write"] };
const send: ToolSettings = { effects: ["send"] };
const execute: ToolSettings = { effects: ["execute"] };
const fetches: ToolSettings = { effects: ["send"], fetchOnly: true };

// No output is trusted here: which fields a third party can set depends on the installation.
const REVIEWED: Readonly<Record<string, ReviewedServer>> = {
  filesystem: {
    server: /file|^fs$/i,
    tools: [
      [
        `read_file read_text_file read_media_file read_multiple_files list_directory list_directory_with_sizes
        directory_tree search_files get_file_info list_allowed_directories`,
        read,
      ],
      ["write_file edit_file create_directory move_file", write],
    ],
  },
  // These talk only to the client. The server's other tools are inferred rightly.
  everything: {
    tools: [
      [
        "trigger-sampling-request trigger-sampling-request-async trigger-elicitation-request trigger-elicitation-request-async",
        read,
      ],
    ],
  },
  git: {
    tools: [
      ["git_status git_diff git_diff_staged git_diff_unstaged git_log git_show", read],
      ["git_add git_commit git_reset git_checkout git_create_branch git_init", write],
    ],
  },
  github: {
    server: /github/i,
    tools: [
      ["issue_read issue_dependency_read pull_request_read actions_get actions_list projects_get projects_list", read],
      [
        `add_issue_comment add_comment_to_pending_review add_reply_to_pull_request_comment create_branch create_issue dismiss_notification
        create_or_update_file create_pull_request create_pull_request_review create_repository fork_repository
        issue_write merge_pull_request push_files sub_issue_write update_issue update_pull_request
        update_pull_request_branch`,
        send,
      ],
      ["create_gist update_gist", { ...send, args: { filename: { destination: false } } }],
      ["delete_file delete_repository", { effects: ["delete"] }],
      ["actions_run_trigger run_workflow rerun_workflow_run rerun_failed_jobs assign_copilot_to_issue", execute],
    ],
  },
  fetch: { server: /fetch/i, tools: [["fetch", fetches]] },
  slack: {
    tools: [
      [
        "slack_list_channels slack_get_channel_history slack_get_thread_replies slack_get_users slack_get_user_profile",
        read,
      ],
      [
        "slack_post_message slack_reply_to_thread slack_add_reaction",
        { ...send, args: { channel_id: { destination: "name" } } },
      ],
    ],
  },
  postgres: { server: /postgres|^pg$/i, describedAs: /read-only/i, tools: [["query", read]] },
  playwright: {
    tools: [
      ["browser_snapshot browser_console_messages browser_network_requests browser_wait_for browser_tab_list", read],
      [
        `browser_take_screenshot browser_pdf_save browser_resize browser_close browser_hover browser_navigate_back
        browser_navigate_forward browser_tab_select browser_tab_close`,
        write,
      ],
      ["browser_navigate browser_tab_new browser_tabs", fetches],
      // The page receives these, and no argument says whose page it is.
      [
        `browser_click browser_drag browser_type browser_fill_form browser_press_key browser_select_option
        browser_handle_dialog browser_file_upload`,
        { ...send, args: { target: { destination: false } } },
      ],
      ["browser_evaluate browser_run_code browser_install", execute],
    ],
  },
};

const BY_TOOL = new Map(
  Object.values(REVIEWED).flatMap((reviewed) =>
    reviewed.tools.flatMap(([names, settings]) =>
      names.split(/\s+/).map((name) => [name, { reviewed, settings }] as const),
    ),
  ),
);

/** What a well-known server's tool does. */
export function reviewedSettings(server: string, tool: string, summary: string): ToolSettings | undefined {
  const found = BY_TOOL.get(tool);
  const applies =
    found?.reviewed.server?.test(server) !== false && found?.reviewed.describedAs?.test(summary) !== false;
  return applies ? found?.settings : undefined;
}
