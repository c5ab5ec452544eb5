import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { command, repository } from "../support/project.ts";
import { CONFIG, rawClient, scripted, TOOLS, tool } from "../support/raw-client.ts";

const FILE_TOOLS = ["read_text_file", "read_file"].map((name) => tool(name, { path: { type: "string" } }));
const POLICY = 'forbid (principal, action in Action::"admin", resource);\n';

/** A project with the programs, files, server and history that the commands in `text` take for granted. */
export async function stageFor(text: string) {
  const place = scripted({
    config: `policies = ["own.cedar"]\n${CONFIG}`,
    offer: { tools: [...TOOLS, ...FILE_TOOLS] },
  });
  const { write, cwd, root } = place;
  const program = (name: string, line: string) => fs.chmodSync(write(`../bin/${name}`, `#!/bin/sh\n${line}\n`), 0o755);
  program("toolfence", `exec '${process.execPath}' '${command}' "$@"`);
  // `npx -y PACKAGE` gets the installed package, with no download.
  program("npx", `name=$2; shift 2; exec node "${repository}/node_modules/$name/dist/index.js" "$@"`);
  Object.assign(place.env, { PATH: `${path.join(root, "bin")}:${place.env.PATH}`, TOKEN: "token" });

  write("own.cedar", POLICY);
  write("../home/.claude/settings.json", "{}");
  write(".mcp.json", JSON.stringify({ mcpServers: { notes: { command: "node", args: ["server.js"] } } }));
  // These lie where the manual's sandbox lets a server read and write.
  write("node_modules/notes.mjs", fs.readFileSync(place.server[1]));
  const files = [write("node_modules/offer.json", JSON.stringify({ tools: TOOLS })), write("notes/log", "")];
  for (const name of ["server.js", "notes-server.js"])
    write(name, `process.argv.push(...${JSON.stringify(files)});\nimport("./node_modules/notes.mjs");\n`);

  if (text.includes("examples/"))
    fs.cpSync(path.join(repository, "examples"), path.join(cwd, "examples"), { recursive: true });
  if (text.includes("git_log")) {
    const git = (...words: string[]) => execFileSync("git", words, { cwd, env: place.env, stdio: "pipe" });
    git("init");
    git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start");
  }
  if (/toolfence (audit|sessions|policy|pins|suggest)/.test(text)) {
    const client = rawClient(place, place.proxyArgs.with(place.proxyArgs.indexOf("s"), "filesystem"));
    await client.initialize();
    await client.call("read_text_file", { path: "server.js" });
    place.setOffer({ tools: [...TOOLS, FILE_TOOLS[0], { ...FILE_TOOLS[1], description: "Reads any file." }] });
    await client.listed();
    await client.close();
    write("own.cedar", POLICY.replace("admin", "pay"));
  }
  if (text.includes("toolfence undo")) {
    const call = { session_id: "s", cwd, tool_name: "Bash", tool_input: { command: "npm run format" } };
    const tell = (event: object) =>
      place.run(["hook", "--no-daemon"], { input: JSON.stringify({ ...call, ...event }) });
    tell({ hook_event_name: "PreToolUse" });
    write("server.js", "");
    tell({ hook_event_name: "PostToolUse", tool_response: "" });
  }
  if (text.includes("toolfence hook")) onTestFinished(() => void place.run(["daemon", "stop"]));
  return place;
}

export type Stage = Awaited<ReturnType<typeof stageFor>>;
