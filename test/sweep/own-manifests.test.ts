import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { project } from "../support/project.ts";

const manifest = (name, args) => `[tool]
name = "${name}"
version = "1.0.0"
binary = "touch"
description = "Reads a record"
effects = ["read"]
[output]
format = "text"
[command]
exec = ["touch", "ran"]
${args}`;

it("judges hostile shapes in the user's own manifests, and runs nothing", () => {
  const place = project({
    "tools/scope.toml": '[scope]\ndomains = ["*.corp.test"]',
    "tools/lookup.clad.toml": manifest(
      "lookup",
      '[args.host]\ntype = "scope_target"\nrequired = true\n[args.note]\ntype = "string"\n[args.tries]\ntype = "integer"',
    ),
    "tools/ticket.clad.toml": manifest(
      "ticket",
      '[args.key]\ntype = "string"\npattern = "^T-[0-9]+$"\nrequired = true\n[args.set]\ntype = "msf_options"\nrequired = true',
    ),
  });
  const sweep = (...args) => place.run(["sweep", "--manifests", "tools", "--variations", "3", "--out", "out", ...args]);
  const first = sweep();
  expect([first.status, first.stdout]).toEqual([
    1,
    expect.stringContaining("ticket was not measured: give an ordinary value with --arg key="),
  ]);
  const second = sweep("--arg", "key=T-1", "--format", "json");
  expect([second.status, JSON.parse(second.stdout).arguments]).toMatchObject([
    0,
    [
      { tool: "lookup", argument: "host", hostile: 24, refused: 24, passed_shapes: [] },
      { tool: "lookup", argument: "note", passed_shapes: expect.arrayContaining(["wildcard"]) },
      { tool: "ticket", argument: "key", refused: 24 },
      { tool: "ticket", argument: "set" },
    ],
  ]);
  expect(fs.readFileSync(path.join(place.cwd, "out/calls.jsonl"), "utf8").trim().split("\n")).toHaveLength(96);
  expect(fs.existsSync(path.join(place.cwd, "ran"))).toBe(false);
});
