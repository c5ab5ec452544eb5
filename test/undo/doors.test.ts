import fs from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { argument, manifestText } from "../manifest/support.ts";
import { canSandbox } from "../sandbox/support.ts";
import { project, repository } from "../support/project.ts";
import { rawClient, refusalOf } from "../support/raw-client.ts";

const SECRET = "p5Nw8Jc3Yr6Dk9Gx2Vq4";
const FILESYSTEM = path.join(repository, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

it("the proxy snapshots what a local server changes, and masks what it reads", async () => {
  const place = project({ ".env": `API_KEY=${SECRET}\n`, "config.yml": `key: ${SECRET}\n`, "notes.md": "mine" });
  // As a desktop app does, it starts the server outside the folder that is served.
  const client = rawClient({ ...place, cwd: place.home }, ["proxy", "--", process.execPath, FILESYSTEM, place.cwd]);
  await client.initialize();
  const [config, notes] = ["config.yml", "notes.md"].map((name) => path.join(place.cwd, name));

  const read = await client.call("read_text_file", { path: config });
  expect(read.line).not.toContain(SECRET);
  const content = read.result.content[0].text;
  expect(content).toBe("key: [masked by Toolfence: API_KEY]\n");
  expect(refusalOf(await client.call("write_file", { path: config, content })).code).toBe("MASK_IN_ARGUMENTS");

  await client.call("write_file", { path: notes, content: "overwritten" });
  await client.close();
  expect(place.run(["undo", "--yes"]).stdout).toContain("-overwritten");
  expect(fs.readFileSync(notes, "utf8")).toBe("mine");
  expect(place.run(["audit", "export"]).stdout).toMatch(/"changed":\[\{.*notes\.md[\s\S]*"undone"/);
});

it.skipIf(process.platform === "win32")("what a manifest's program changes can be undone", () => {
  const manifest = manifestText(
    `${argument("v", "string")}[command]\nexec = ["cp", "/dev/null", "{v}"]\n`,
    "update_notes",
  );
  const place = project({ "update.clad.toml": manifest, "notes.md": "mine" });
  const notes = () => fs.readFileSync(path.join(place.cwd, "notes.md"), "utf8");
  const ran = place.run(["manifest", "run", "update.clad.toml", "--arg", "v=notes.md"]);
  expect([ran.stderr, notes()]).toEqual(["", ""]);
  place.run(["undo", "--yes"]);
  expect(notes()).toBe("mine");
});

it.skipIf(process.platform === "win32")("a deleted env file's value is hidden in the other files of a diff", () => {
  const place = project({
    "update.clad.toml": manifestText('[command]\nexec = ["rm", ".env", "config.yml"]\n', "update_notes"),
    ".env": `API_KEY=${SECRET}\n`,
    "config.yml": `use: ${SECRET}\n`,
  });
  place.run(["manifest", "run", "update.clad.toml"]);
  const { stdout } = place.run(["undo", "--yes"]);
  expect(stdout).toContain("+use: [redacted API_KEY]");
  expect(stdout).not.toContain(SECRET);
});

it.skipIf(!canSandbox)("what a command changes through exec can be undone, and a later edit stays", () => {
  const place = project({ "notes.md": "mine" });
  onTestFinished(() => void place.run(["daemon", "stop"]));
  expect(place.run(["exec", "--", "mv", "notes.md", "moved.md"]).stderr).toBe("");
  place.write("later.md", "mine too");
  place.run(["undo", "--yes"]);
  expect(fs.readdirSync(place.cwd).sort()).toEqual(["later.md", "notes.md"]);
});
