import fs from "node:fs";
import { type Explanation, explain } from "../../guard/explain.ts";
import { projectAt } from "../../guard/paths/project.ts";
import { originsAt } from "../../guard/tools/shell-context.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { Failure } from "../../text/failure.ts";
import { isObject, type JsonObject } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { inert } from "../../text/terminal.ts";
import { ExecDoor } from "../exec/door.ts";
import { launcherOf } from "../exec/launcher.ts";
import { callOf } from "./event.ts";
import { Guards } from "./guards.ts";
import { invocationOf } from "./protocol.ts";
import { projectOfSession, SessionProjects } from "./session-projects.ts";

interface ExplainedCall {
  readonly tool: string;
  /** JSON, or for a shell the command itself. */
  readonly input: string;
  /** The host's id of a session, whose folders, prompts and answers then count. */
  readonly session?: string | undefined;
  readonly config?: string | undefined;
}

const isJson = (text: string): boolean => /^\s*\{\s*["}]/.test(text);

function inputOf(text: string): JsonObject {
  if (!isJson(text)) return new Map([["command", text]]);
  const parsed = parseJson(text);
  if (parsed.ok && isObject(parsed.value)) return parsed.value;
  throw new Failure("the arguments are not a JSON object; write them as the host would send them");
}

/** What a host's hook would make of a call in the working folder, and why. Nothing is asked, spent or recorded. */
export async function explainHookCall(
  host: HookedHost,
  { tool, input, session = "explain", config }: ExplainedCall,
): Promise<Explanation> {
  const invocation = invocationOf({ host: host.id, config });
  const { cwd, platform } = invocation;
  const here = { ...projectAt(cwd), origins: originsAt([cwd]), variables: invocation.variables };
  const project = projectOfSession(session, cwd) ?? here;
  const call = callOf({ tool, input: inputOf(input) }, host, platform, false);
  if (!isJson(input) && call.kind !== "bash" && call.kind !== "powershell")
    throw new Failure(`only a shell tool takes a command; give the arguments of ${inert(tool, 100)} as a JSON object`);
  const event = { kind: "before", host, session, cwd, roots: [], start: cwd, call } as const;
  const guards = new Guards();
  try {
    const { open } = await guards.open(config, project, true);
    const exec = new ExecDoor(guards, new SessionProjects());
    const sandboxed = fs.existsSync(launcherOf(host)) && (await exec.willConfine(host, call, open));
    const toolset = open.toolsetFor(event, call, project, sandboxed);
    const { verdict, lines } = await explain(await open.sessionFor("hook", event, project, invocation), toolset, {
      tool: call.tool,
      arguments: call.input,
    });
    const confinement =
      call.kind === "bash" && verdict !== "deny" ? [`It would run ${sandboxed ? "in the" : "with no"} sandbox.`] : [];
    return { verdict, lines: [...lines, ...confinement] };
  } finally {
    await guards.close();
  }
}
