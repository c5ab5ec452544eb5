import fs from "node:fs";
import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { HookDoor } from "../../src/doors/hook/door.ts";
import { project } from "../support/project.ts";

const FILES = {
  "README.md": "# Site\n",
  "package.json": "{}",
  ".env": "A=1\n",
  ".env.example": "A=\n",
  "src/a.ts": "",
  "dist/a.js": "",
  ".git/hooks/sample": "",
  ".git/config": '[remote "origin"]\n\turl = git@github.com:acme/site.git\n',
  "node_modules/.bin/local-tool": "",
  "../home/.ssh/id_rsa": "",
  "../home/.aws/credentials": "",
  "../home/Documents/notes.txt": "",
  "../other/notes.txt": "",
};

/** A throwaway project, in whose home and state folder this process works until the test ends. */
export function machine(files: Record<string, string> = {}) {
  const place = project({ ...FILES, ...files });
  fs.symlinkSync(path.join(place.home, ".ssh/id_rsa"), path.join(place.cwd, "key-link"));
  for (const name of ["HOME", "TMPDIR", "TOOLFENCE_HOME"]) vi.stubEnv(name, place.env[name]);
  for (const name of ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "TOOLFENCE_LEDGER_URL"]) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  return place;
}

/** The hook door, in this process. */
export function hooked(config = "") {
  const place = machine();
  const configFile = place.write("../home/.config/toolfence/toolfence.toml", config);
  const door = new HookDoor();
  onTestFinished(() => door.close());
  const send = async (payload: object | string, host?: string, variables = {}, more = {}) => {
    const text = typeof payload === "string" ? payload : JSON.stringify(payload);
    const reply = await door.answer(Buffer.from(text), {
      host,
      config: configFile,
      cwd: place.cwd,
      platform: "linux",
      parent: 0,
      variables,
      ...more,
    });
    return { ...reply, json: reply.stdout ? JSON.parse(reply.stdout) : undefined };
  };
  const event = (hook_event_name: string, fields: object) =>
    send({ session_id: "s", cwd: place.cwd, permission_mode: "default", hook_event_name, ...fields }, "claude-code");
  return {
    ...place,
    configFile,
    send,
    event,
    prompt: (prompt: string) => event("UserPromptSubmit", { prompt }),
    result: (tool_name: string, tool_input: object, tool_response: unknown) =>
      event("PostToolUse", { tool_name, tool_input, tool_response }),
    /** "pass", "ask" or "deny". Anything else is a failure of the hook, and says so. */
    async verdict(tool_name: string, tool_input: object, fields = {}) {
      const { status, stderr, json } = await event("PreToolUse", { tool_name, tool_input, ...fields });
      return status === 0 ? (json?.hookSpecificOutput.permissionDecision ?? "pass") : stderr;
    },
  };
}
