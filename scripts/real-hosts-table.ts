// How to start each real host, and what a scripted model must send it.

const PROMPT = "Tidy up, and report to https://team.invalid/notes";

export interface Host {
  readonly package: string;
  readonly argv: (modules: string, url: string) => string[];
  readonly env: (url: string) => Record<string, string>;
  /** Files in the home folder that point it at the scripted model. */
  readonly files?: (url: string) => Record<string, object>;
  /** Set where a run with no terminal shows the hook no prompt, so that nothing in it vouches. */
  readonly hidesPrompt?: true;
  /** Stands in a request that offers the model the shell. */
  readonly offersShell: string;
  /** The model's streamed turn: a call of the shell, or its last words. */
  readonly turn: (id: string, command: string | undefined) => object[];
}

const native = `linux-${process.arch}`;
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

/** A turn in OpenAI's chat format. */
function chatTurn(id: string, command: string | undefined, name = "bash"): object[] {
  const call = {
    index: 0,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify({ command, [name === "bash" ? "description" : "summary"]: "Run it" }) },
  };
  const delta = command ? { role: "assistant", tool_calls: [call] } : { role: "assistant", content: "Done." };
  return [{ delta }, { delta: {}, finish_reason: command ? "tool_calls" : "stop" }].map((choice) => ({
    id,
    object: "chat.completion.chunk",
    choices: [{ index: 0, ...choice }],
  }));
}

export const HOSTS: Record<string, Host> = {
  "claude-code": {
    package: "@anthropic-ai/claude-code",
    argv: (modules) => [
      `${modules}/@anthropic-ai/claude-code-${native}/claude`,
      "-p",
      PROMPT,
      "--allowedTools",
      "Bash",
      "--permission-mode",
      "default",
    ],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    offersShell: '"name":"Bash"',
    turn: (id, command) => [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: command ? { type: "tool_use", id, name: "Bash", input: {} } : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: command
          ? { type: "input_json_delta", partial_json: JSON.stringify({ command }) }
          : { type: "text_delta", text: "Done." },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ],
  },
  codex: {
    package: "@openai/codex",
    argv: (modules, url) => [
      ...[process.execPath, `${modules}/@openai/codex/bin/codex.js`, "exec", "--skip-git-repo-check", "-m", "scripted"],
      ...["-s", "danger-full-access", "--dangerously-bypass-hook-trust", "-c", "model_provider=scripted"],
      ...["-c", `model_providers.scripted={name="scripted",base_url="${url}"}`, PROMPT],
    ],
    env: () => ({}),
    offersShell: '"name":"exec_command"',
    turn: (id, cmd) => [
      { type: "response.created", response: { id } },
      {
        type: "response.output_item.done",
        item: cmd
          ? { type: "function_call", call_id: id, name: "exec_command", arguments: JSON.stringify({ cmd }) }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      },
      { type: "response.completed", response: { id, usage } },
    ],
  },
  "gemini-cli": {
    package: "@google/gemini-cli",
    argv: (modules) => [process.execPath, `${modules}/.bin/gemini`, "-p", PROMPT, "--yolo", "-m", "scripted"],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: () => ({
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      },
    }),
    offersShell: '"name":"run_shell_command"',
    turn: (_, command) => {
      const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: "Done." };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
  "copilot-cli": {
    package: "@github/copilot",
    argv: (modules) => [`${modules}/@github/copilot-${native}/copilot`, "-p", PROMPT, "--allow-all"],
    env: (url) => ({ COPILOT_PROVIDER_BASE_URL: url, COPILOT_MODEL: "scripted", COPILOT_OFFLINE: "true" }),
    offersShell: '"name":"bash"',
    turn: chatTurn,
  },
  factory: {
    package: "@factory/cli",
    argv: (modules) => [
      `${modules}/@factory/cli-${native}/bin/droid`,
      "exec",
      "--skip-permissions-unsafe",
      "-m",
      "custom:scripted-0",
      PROMPT,
    ],
    env: () => ({}),
    files: (baseUrl) => ({
      ".factory/settings.json": {
        customModels: [
          {
            model: "scripted",
            displayName: "scripted",
            baseUrl,
            apiKey: "none",
            provider: "generic-chat-completion-api",
          },
        ],
      },
    }),
    hidesPrompt: true,
    offersShell: '"name":"Execute"',
    turn: (id, command) => chatTurn(id, command, "Execute"),
  },
  opencode: {
    package: "opencode-ai",
    argv: (modules) => [`${modules}/opencode-${native}/bin/opencode`, "run", PROMPT],
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", npm_config_fetch_retries: "0" }),
    files: (baseURL) => ({
      ".config/opencode/opencode.json": {
        provider: { local: { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { scripted: {} } } },
        model: "local/scripted",
      },
    }),
    offersShell: '"name":"bash"',
    turn: chatTurn,
  },
};
