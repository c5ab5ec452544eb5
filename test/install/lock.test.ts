import { expect, it, onTestFinished } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { Guard } from "../../src/guard/guard.ts";
import { toJson } from "../../src/text/json.ts";
import { machineWith } from "./support.ts";

const listing = (command: string) => JSON.stringify({ mcpServers: { notes: { command } } });
const TOOLS = [toJson({ name: "get_note", inputSchema: { type: "object" } })];

async function afterInit(implied: boolean) {
  const box = machineWith({ ".mcp.json": listing("one"), ".cursor/mcp.json": listing("two") });
  await box.init();
  const config = {
    ...(await loadConfig(box.installation.config)),
    implied,
    ledger: { file: `${box.state}/ledger.db` },
  };
  const guard = await Guard.open({ config });
  onTestFinished(() => guard.close());
  return async (name: string, program: string) => {
    const registry = guard.registry({
      name,
      named: true,
      folder: box.cwd,
      command: [program],
      launch: { argv: [program] },
    });
    return [...(await registry.observe(TOOLS, undefined)).tools.keys()];
  };
}

it("lets two hosts each have their own server of one name, and no third", async () => {
  const toolsOf = await afterInit(false);
  expect([await toolsOf("notes", "one"), await toolsOf("notes", "two")]).toEqual([["get_note"], ["get_note"]]);
  await expect(toolsOf("notes", "three")).rejects.toThrow("not the locked one");
  await expect(toolsOf("new", "three")).rejects.toThrow("not in the lock");
});

it("lets a person try a new server without --config, but not under a locked name", async () => {
  const toolsOf = await afterInit(true);
  expect(await toolsOf("new", "three")).toEqual(["get_note"]);
  await expect(toolsOf("notes", "three")).rejects.toThrow("not the locked one");
});

it("does not take its own wrapper for drift, but does any other, and a change behind it", () => {
  const { run, write, read } = machineWith({ ".mcp.json": listing("one") });
  expect([run(["lock"]).status, run(["init", "--yes"]).status]).toEqual([0, 0]);
  const wrapped = read(".mcp.json");
  const statusWith = (from: string, to: string) => {
    expect(wrapped).toContain(from);
    write(".mcp.json", wrapped.replace(from, to));
    return run(["verify"]).status;
  };
  expect([statusWith('"proxy"', '"proxy"'), statusWith('"one"', '"two"'), statusWith("/dist/", "/fake/")]).toEqual([
    0, 1, 1,
  ]);
});
