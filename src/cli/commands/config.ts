import path from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { writeSignature } from "../../config/administrator.ts";
import { loadConfig, readSettings, resolveConfig } from "../../config/config.ts";
import { settingsInForce } from "../../config/in-force.ts";
import { settingsSchema } from "../../config/schema.ts";
import { redacted } from "../../registry/redact.ts";
import { type JsonLike, toJson, toPlain } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import {
  type ConfigFlags,
  configOption,
  type FormatFlags,
  formatOption,
  subcommand,
  withExamples,
} from "../command.ts";
import { log, print, printJson } from "../terminal.ts";

export default function define(command: Command): void {
  withExamples(command, "toolfence config show", "toolfence config sign toolfence.toml --key admin.pem");
  subcommand(
    command,
    "show",
    "print each setting in force, and where it came from",
    "show --config toolfence.toml",
    true,
  )
    .addOption(configOption())
    .addOption(formatOption())
    .action(async (flags: ConfigFlags & FormatFlags) => {
      const config = await loadConfig(flags.config);
      for (const notice of config.notices) log(notice);
      // An upstream's command may hold a credential that only the flag before it gives away.
      const settings = settingsInForce(config).map((setting) => ({
        ...setting,
        value: toPlain(redacted(toJson(setting.value as JsonLike))),
      }));
      if (flags.format === "json") printJson(settings);
      else for (const { key, value, from } of settings) print(inert(`${key} = ${JSON.stringify(value)}  # ${from}`));
    });
  subcommand(
    command,
    "schema",
    "print the JSON Schema of toolfence.toml, for editors",
    "schema > toolfence.schema.json",
  ).action(() =>
    printJson({ title: "toolfence.toml", ...z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7" }) }, 2),
  );
  subcommand(
    command,
    "sign <file>",
    "sign an administrator's config and its policy files",
    "sign toolfence.toml --key admin.pem",
  )
    .requiredOption("--key <file>", "an Ed25519 private key in PEM form")
    .action(async (written: string, { key }: { readonly key: string }) => {
      const file = path.resolve(written);
      writeSignature(file, (await resolveConfig(await readSettings(file), file)).policies, key);
      print(`Wrote ${file}.sig`);
    });
}
