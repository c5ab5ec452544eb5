import type { DestinationKind, Effect } from "../../kernel/operation.ts";
import { setOf } from "../../text/words.ts";

// What is stated of a tool rather than inferred: by the config, or here for the tools of well-known servers.

export interface ArgumentSettings {
  /** The argument's type, such as `email`, `url`, `path` or `shell`, from which a destination takes its kind. */
  readonly type?: string | undefined;
  /** Whether it says who or what is acted on, or as what kind. Once one is set, no other of the tool is inferred. */
  readonly destination?: boolean | DestinationKind | undefined;
}

/** What the config says about one tool. Whatever it leaves out is inferred. */
export interface ToolSettings {
  readonly effects?: readonly Effect[] | undefined;
  readonly args?: Readonly<Record<string, ArgumentSettings>> | undefined;
  /** All of the output, or the fields that no third party can set: JSON Pointers in which `*` is any one step. */
  readonly trustedOutput?: boolean | readonly string[] | undefined;
  /** Anyone can be listed in its output, so its trusted fields never vouch for a payment. */
  readonly catalogue?: boolean | undefined;
  /** Its `send` only retrieves a URL, for which `scope.fetch` is enough. */
  readonly fetchOnly?: boolean | undefined;
}

/** A browser's tool acts on the open page, always reports which page is open, or may only change it. */
type BrowserRole = "acts-on-page" | "reports-page" | "may-move";

/** What is known of a well-known server's tool. */
export interface ReviewedSettings extends ToolSettings {
  /** The argument that names a file in which the result is saved. */
  readonly savesTo?: string | undefined;
  readonly browser?: BrowserRole | undefined;
}

interface ReviewedServer {
  /** What the server's name must hold, where its tools' names are too common to tell it by. */
  readonly server?: RegExp;
  /** Each group of tool names, with what they do. Destinations that a group leaves out are inferred. */
  readonly tools: readonly (readonly [names: string, settings: ReviewedSettings])[];
  /** What a tool's description must say, where other servers give the name to something stronger. */
  readonly describedAs?: RegExp;
}

const read: ReviewedSettings = { effects: ["read"] };
const write: ReviewedSettings = { effects: ["write"] };
const send: ReviewedSettings = { effects: ["send"] };
const execute: ReviewedSettings = { effects: ["execute"] };
const fetches: ReviewedSettings = { effects: ["send"], fetchOnly: true };
const navigates: ReviewedSettings = { ...fetches, args: { url: { destination: "url" } } };
const saves: ReviewedSettings = { savesTo: "filename" };

/** These name a tab or an element, which says nothing of who receives the data. */
const BROWSER_IDS = Object.fromEntries(
  ["tabId", "pageId", "uid", "from_uid", "to_uid", "elements"].map((name) => [name, { destination: false }]),
);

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
      ["trigger-sampling-request trigger-sampling-request-async", read],
      ["trigger-elicitation-request trigger-elicitation-request-async", read],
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
        update_pull_request_branch resolve_review_thread unresolve_review_thread`,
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
  memory: { server: /memory/i, tools: [["open_nodes", read]] },
  serena: { server: /serena/i, tools: [["onboarding prepare_for_new_conversation", read]] },
  postgres: { server: /postgres|^pg$/i, describedAs: /read-only/i, tools: [["query", read]] },
  playwright: {
    tools: [
      ["browser_snapshot", { ...read, ...saves, browser: "reports-page" }],
      [
        `browser_console_messages browser_network_requests browser_network_request browser_find browser_take_screenshot
        browser_pdf_save browser_wait_for browser_tab_list browser_generate_locator`,
        { ...read, ...saves, browser: "may-move" },
      ],
      ["browser_storage_state browser_start_video", { ...write, ...saves }],
      [
        "browser_navigate_back browser_navigate_forward browser_tab_select browser_close",
        { ...write, browser: "reports-page" },
      ],
      [
        `browser_resize browser_hover browser_mouse_move_xy browser_mouse_wheel browser_emulate_media browser_tab_close`,
        { ...write, browser: "may-move" },
      ],
      ["browser_navigate browser_tab_new browser_tabs", { ...navigates, browser: "reports-page" }],
      [
        `browser_click browser_drag browser_drop browser_type browser_fill_form browser_press_key browser_select_option
        browser_handle_dialog browser_file_upload browser_mouse_click_xy browser_mouse_drag_xy browser_mouse_down
        browser_mouse_up`,
        { ...send, browser: "acts-on-page" },
      ],
      ["browser_evaluate", { ...execute, ...saves, browser: "may-move" }],
      ["browser_run_code browser_run_code_unsafe browser_install", { ...execute, browser: "may-move" }],
    ],
  },
  // These do not say after each action which page is open, so an action counts as free code.
  "chrome-devtools": {
    server: /devtools/i,
    tools: [
      ["list_pages list_console_messages get_console_message list_network_requests wait_for", read],
      ["take_snapshot take_screenshot", { ...read, savesTo: "filePath" }],
      ["select_page close_page resize_page hover emulate", write],
      ["performance_start_trace performance_stop_trace", { ...write, savesTo: "filePath" }],
      ["navigate_page new_page", navigates],
      [
        "click drag fill fill_form press_key handle_dialog upload_file evaluate_script",
        { ...execute, args: BROWSER_IDS },
      ],
    ],
  },

  "claude-in-chrome": {
    server: /^claude[-_]in[-_]chrome$/i,
    tools: [
      ["tabs_context_mcp read_page get_page_text find read_console_messages read_network_requests", read],
      ["tabs_create_mcp resize_window", write],
      ["navigate", navigates],
      ["computer form_input javascript_tool", { ...execute, args: BROWSER_IDS }],
    ],
  },
};

const BY_TOOL = Object.values(REVIEWED).flatMap(({ tools, ...conditions }) =>
  tools.map(([names, settings]) => ({ ...conditions, names: setOf(names), settings })),
);

/** What a well-known server's tool does. */
export const reviewedSettings = (server: string, tool: string, summary: string): ReviewedSettings | undefined =>
  BY_TOOL.find(
    (group) =>
      group.names.has(tool) && group.server?.test(server) !== false && group.describedAs?.test(summary) !== false,
  )?.settings;
