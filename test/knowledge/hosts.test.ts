import path from "node:path";
import { describe, expect, test } from "vitest";
import { resolveConfig } from "../../src/config/config.ts";
import { discover } from "../../src/discover/discover.ts";
import { Workspace } from "../../src/guard/paths/workspace.ts";
import { configsOf, contentOf, HOSTS } from "../../src/knowledge/hosts/index.ts";
import { isProjectPath, type Machine, resolveTemplate } from "../../src/knowledge/paths.ts";
import { project } from "../support/project.ts";

const isFile = (template: string) => /\.(?:md|json)$|(?:^|\/)\.(?:\w*rules|goosehints)$/.test(template);
const named = (template: string) => template.replace(/\/\*$/, "/x.json").replaceAll("*", "x");

describe.each(HOSTS)("$name", (host) => {
  test("every file that it loads is both scanned and guarded", async () => {
    const place = project();
    const machine: Machine = { home: place.home, platform: "darwin", env: {}, systemRoot: `${place.root}/system` };
    const templates = [
      ...configsOf(host),
      ...contentOf(host).map((one) => (isFile(one) && one !== ".clinerules" ? one : `${one}/x/SKILL.md`)),
    ];
    const files = templates.map(named).flatMap((template) => {
      const file = isProjectPath(template) ? template : resolveTemplate(template, machine);
      return file ? [place.write(file, /\.(?:jsonc?|code-workspace)$/.test(file) ? "{}" : "# x\n")] : [];
    });
    place.write("README.md", "");
    const hasUserFiles = !templates.every(isProjectPath);
    const { root, surface } = discover({ paths: [place.cwd], machine: hasUserFiles ? machine : undefined });
    const scanned = surface.files.map(({ source }) => path.resolve(root, source.path.replace(/^~/, place.home)));
    const workspace = new Workspace(await resolveConfig({}), { folder: place.cwd });
    expect(files.length).toBeGreaterThan(0);
    for (const value of files) {
      expect.soft(scanned, "scanned").toContain(value);
      const { flags } = workspace.resolve({ effects: ["write"], destinations: [{ kind: "path", value, field: "" }] });
      expect.soft(flags, value).toContain("runs_later");
    }
  });
});
