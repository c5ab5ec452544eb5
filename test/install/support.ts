import fs from "node:fs";
import path from "node:path";
import { projectFolder } from "../../src/install/host-files.ts";
import { applyInit, planInit } from "../../src/install/init.ts";
import { applyUninstall, planUninstall } from "../../src/install/uninstall.ts";
import { project } from "../support/project.ts";

/** Every file and folder below one, with its content. */
export const contentsOf = (folder: string) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .map((name) => [name, path.join(folder, name)])
      .map(([name, file]) => [name, fs.statSync(file).isFile() ? fs.readFileSync(file, "latin1") : "folder"]),
  );

/** A machine with these files, on which init and uninstall run in this process. `~/` is its home. */
export function machineWith(files: Record<string, string | Uint8Array>) {
  const box = project();
  const at = (name: string) => (name.startsWith("~/") ? path.join(box.home, name.slice(2)) : path.join(box.cwd, name));
  const write = (name: string, content: string | Uint8Array) => box.write(at(name), content);
  for (const [name, content] of Object.entries(files)) write(name, content);
  const machine = { home: box.home, platform: "linux", env: {}, systemRoot: path.join(box.root, "system") };
  const setup = { machine, project: projectFolder(box.cwd, machine) };
  const installation = {
    node: "/opt/node/bin/node",
    script: "/opt/toolfence/dist/toolfence.cjs",
    config: at("~/.config/toolfence/toolfence.toml"),
    state: box.state,
    stateMoved: false,
    platform: "linux",
  };
  const init = async ({ remote = false, where = {}, trusted = [] as string[], ...moved } = {}) => {
    const options = {
      setup: { ...setup, ...where },
      installation: { ...installation, ...moved },
      remote,
      observe: false,
      trusted,
    };
    const plan = await planInit(options);
    return { ...plan, faults: [...plan.faults, ...applyInit(plan, options.installation)] };
  };
  const uninstall = () => {
    const plan = planUninstall(setup, installation);
    return { ...plan, faults: [...plan.faults, ...applyUninstall(plan, setup, installation)] };
  };
  const read = (name: string) => fs.readFileSync(at(name), "utf8");
  const edit = (name: string, change: (text: string) => string) => write(name, change(read(name)));
  const contents = () => ({ home: contentsOf(box.home), project: contentsOf(box.cwd) });
  const proxy = [installation.node, installation.script, "proxy", "--config", installation.config];
  return { ...box, at, write, read, edit, init, uninstall, contents, setup, installation, proxy };
}
