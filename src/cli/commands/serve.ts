import type { Command } from "commander";
import { loadConfig } from "../../config/config.ts";
import { DEFAULT_SERVER_NAME, loadServed, serveStdio } from "../../doors/serve/serve.ts";
import { GuardCore } from "../../guard/guard.ts";
import { withScopeFiles } from "../../guard/tools/manifests.ts";
import { withExamples } from "../command.ts";
import { log } from "../terminal.ts";

interface ServeFlags {
  readonly config?: string;
  readonly name: string;
  readonly scope?: string;
  readonly sandbox?: boolean;
}

export default function define(command: Command): void {
  withExamples(command, "toolfence serve examples/manifests", "toolfence serve tools --scope scope.toml --sandbox")
    .argument("<folder>", "a folder of .clad.toml files, or one file")
    .option("--config <file>", "the config to use, and the lock beside it (default: your own)")
    .option("--name <name>", "the server's name in the config and the log", DEFAULT_SERVER_NAME)
    .option("--scope <file>", "the scope file (default: the nearest scope.toml)")
    .option("--sandbox", "also confine tools that have no [sandbox]: they may only read the working folder")
    .action(async (place: string, { config, name, scope, sandbox }: ServeFlags) => {
      const manifests = loadServed(place, { scopeFile: scope, sandbox }, log);
      const guard = await GuardCore.open({
        config: withScopeFiles(await loadConfig(config), [...manifests.values()]),
        log,
      });
      try {
        await serveStdio({ guard, name, place, manifests, log });
      } finally {
        await guard.close();
      }
    });
}
