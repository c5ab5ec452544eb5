import { expect, it, onTestFinished } from "vitest";
import { StandInHost } from "../../scripts/stand-in-host.ts";
import { PASSWORD } from "./working-agent.ts";

it.runIf(process.platform === "linux")(
  "with no sandbox, a failed command's output is masked, and the rules stay strict",
  async () => {
    const host = new StandInHost([]);
    onTestFinished(() => host.close());
    host.write(".env", `DB_PASSWORD=${PASSWORD}\n`);
    await host.init("--no-sandbox");
    const inParts = `printf ${PASSWORD.slice(0, 9)}; sleep 0.2; echo ${PASSWORD.slice(9)}`;
    const { status, stdout, stderr } = await host.program(`${inParts}; cat .env >&2; exit 3`);
    expect([status, stdout, stderr]).toEqual([
      3,
      "[masked by Toolfence: DB_PASSWORD]\n",
      expect.stringContaining("masked by"),
    ]);

    host.write("node_modules/show", "#!/bin/sh\ncat $SHOWN; exit 3", 0o755);
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node_modules/show" } });
    host.sh('SHOWN=.env "$CLAUDE_CODE_SHELL_PREFIX" node_modules/show > ../output 2>&1 || true');
    expect(host.read("../output")).toMatch(/^DB_PASSWORD=\[masked by /);

    const unreadable = "$(echo echo | rev | rev) typed";
    expect((await host.bash(unreadable.replace("typed", "asked"))).stopped).toContain("cannot be read");
    // What the person types after `!` reaches no hook.
    expect((await host.shell(`true && eval '${unreadable}' && pwd -P >| /dev/null`).ran).stdout).toBe("typed\n");
  },
);
