import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { programFor } from "../../src/cli/program.ts";
import { command, project, repository } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { family, invocationsIn, isListed, parsed, titleOf } from "./support.ts";

const names = (await programFor([])).commands.map((one) => one.name());
const example = (name: string) => path.join(repository, "examples", name);

test("each file in commands/ is a command, and the other way round", () => {
  const files = fs.readdirSync(path.join(repository, "src/cli/commands")).map((file) => path.basename(file, ".ts"));
  expect(names.toSorted()).toEqual(files.sort());
});

test("--help lists the commands by task, setting up first", () => {
  const { stdout } = project().run(["--help"]);
  expect(stdout).toMatch(/\nSet up:\n {2}init [\s\S]*\nReview extensions:\n {2}scan /);
  expect(stdout).not.toContain("Commands:");
});

test.each(names)("%s and its subcommands have help, with examples that parse", async (name) => {
  const top = (await programFor([name])).commands.find((one) => one.name() === name);

  for (const one of family(top).filter(isListed)) {
    const title = titleOf(one);
    let help = "";
    one
      .configureOutput({
        writeOut: (text) => {
          help += text;
        },
      })
      .outputHelp();
    for (const described of [
      one.description(),
      ...one
        .createHelp()
        .visibleOptions(one)
        .map((flag) => flag.description),
    ])
      expect(described, title).not.toBe("");
    const examples = invocationsIn(help.split(/^Examples?:$/m)[1] ?? "");
    const reached = await Promise.all(examples.map(parsed));
    expect(reached, title).toContainEqual(expect.stringMatching(`^${title}\\b`));
  }
});

test("a mistyped command or flag is a usage error that suggests the near one", () => {
  const { run } = project();
  expect(run(["scna"])).toMatchObject({ status: 2, stderr: expect.stringContaining("scan?") });
  expect(run(["scan", "--formt"])).toMatchObject({ status: 2, stderr: expect.stringContaining("--format?") });
  expect(run(["approvals", "aprove", "k7m2p9qa"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("unknown command 'aprove'"),
  });
  expect(run(["help", "scan"])).toMatchObject({ status: 0, stdout: expect.stringContaining("--fail-on") });
});

test.each([
  [["audit", "revoke", "subject", ""], "is empty"],
  [["policy", "explain", "claude-code/Read", "~/.ssh/id_rsa"], "as a JSON object"],
])("%j is refused, and not taken for something harmless", (args, cause) =>
  expect(project().run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) }),
);

test("colour shows on a terminal, unless NO_COLOR is set", async () => {
  const place = project();
  const isColoured = async (args: string[], NO_COLOR: string) => {
    const { exited, screen } = terminal({ ...place, env: { ...place.env, NO_COLOR } }, args);
    await exited;
    expect(screen()).not.toBe("");
    return screen()
      .split("\u001b")
      .slice(1)
      .some((rest) => /^\[[\d;]*m/.test(rest));
  };
  const scan = ["scan", example("risky-project")];
  expect(await isColoured(scan, "")).toBe(true);
  for (const args of [scan, ["--help"], ["rules"]]) expect(await isColoured(args, "1"), args[0]).toBe(false);
});

describe("a reader that leaves changes no exit status", () => {
  async function unread({ cwd, env }, args: string[], closed = ["stdout"]) {
    const child = spawn(process.execPath, [command, ...args], { cwd, env, timeout: 50_000 });
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    for (const name of closed) child[name].destroy();
    return { status: (await once(child, "close"))[0], stderr };
  }

  test("of a pass, of findings or of a fault", async () => {
    const place = project();
    expect(await unread(place, ["rules"])).toEqual({ status: 0, stderr: "" });
    expect(await unread(place, ["scan", example("risky-project")])).toEqual({ status: 1, stderr: "" });
    expect((await unread(place, ["scan", "missing"], ["stdout", "stderr"])).status).toBe(2);
  });

  test("when the failure comes after the first output", async () => {
    const episode = (id: number, expected: string) =>
      JSON.stringify({
        id,
        prompt: "",
        steps: [{ tool: "no_such_tool", arguments: {}, output: "", expect: expected }],
      });
    const episodes = [...Array.from({ length: 20 }, (_, id) => episode(id, "deny")), episode(20, "allow")];
    const place = project({ "episodes.jsonl": episodes.join("\n") });
    const args = ["replay", "episodes.jsonl", "--tools", example("replay/tools.json")];
    expect(await unread(place, args)).toEqual({ status: 1, stderr: "" });
  });

  test("and ends a command that would follow for ever", async () => {
    const place = project();
    expect(place.run(["audit", "revoke", "subject", "ci-bot"]).status).toBe(0);
    expect(await unread(place, ["audit", "tail", "--follow"])).toEqual({ status: 0, stderr: "" });
    expect(await unread(place, ["audit", "export"])).toEqual({ status: 0, stderr: "" });
  });
});
