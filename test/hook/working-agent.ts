import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gitIn } from "../undo/support.ts";
import { hooked } from "./support.ts";

export const PASSWORD = "h7Lq2Vx9Rw4Zt6Bn8Kc3";

/** The hook door in a real repository with a filled `.env`, and an agent that really runs its harmless commands. */
export function workingAgent(config = "") {
  const place = hooked(config);
  const git = gitIn(place.cwd);
  for (const name of [".git", "key-link"]) fs.rmSync(path.join(place.cwd, name), { recursive: true });
  place.write(".gitignore", ".env\nnode_modules\ndist\ndata\n");
  place.write(".env", `DB_PASSWORD=${PASSWORD}\nHOST=localhost\nPORT=3000\n`);
  place.write("src/a.ts", "export const a = 1;\n");
  place.write("../home/.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n");
  for (const args of ["init -qb main", "add -A", "commit -qm Start", "remote add origin git@github.com:acme/site.git"])
    git(...args.split(" "));

  async function propose(tool_name: string, tool_input: object, fields = {}) {
    const call = { tool_name, tool_input, tool_use_id: randomUUID(), ...fields };
    const { json, stderr } = await place.event("PreToolUse", call);
    const { permissionDecision = stderr || "pass", permissionDecisionReason } = json?.hookSpecificOutput ?? {};
    /** What the model reads of the result. */
    const finish = async (tool_response: unknown) => {
      const after = await place.event("PostToolUse", { ...call, tool_response });
      return after.json?.hookSpecificOutput.updatedToolOutput ?? tool_response;
    };
    return { verdict: permissionDecision as string, reason: permissionDecisionReason as string, finish };
  }

  return {
    ...place,
    git,
    propose,
    /** Judges a command, and never runs it. */
    judge: (command: string, fields = {}) => propose("Bash", { command }, fields),
    /** Runs a command, as after a yes if the guard asks. */
    async bash(command: string, fields = {}) {
      const call = await propose("Bash", { command }, fields);
      if (call.verdict === "deny") throw new Error(call.reason);
      const { stdout } = spawnSync("bash", ["-c", command], { cwd: place.cwd, env: place.env, encoding: "utf8" });
      return { ...call, seen: (await call.finish({ stdout })).stdout as string };
    },
    async edit(name: string, content: string) {
      const call = await propose("Write", { file_path: path.resolve(place.cwd, name), content });
      place.write(name, content);
      await call.finish({});
    },
  };
}
