import path from "node:path";
import * as z from "zod";
import { writeSignature } from "../../config/administrator.ts";
import { loadConfig, readSettings, resolveConfig } from "../../config/config.ts";
import { settingsInForce } from "../../config/origins.ts";
import { settingsSchema } from "../../config/schema.ts";
import { redacted } from "../../registry/redact.ts";
import { type JsonLike, toJson, toPlain } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { type DefineCommand, formatOption, log, print, withExamples } from "../command.ts";

const define: DefineCommand = (command) => {
  withExamples(command, "toolfence config show", "toolfence config sign toolfence.toml --key admin.pem");
  withExamples(command.command("show", { isDefault: true }), "toolfence config show --config toolfence.toml")
    .description("print each setting in force, and where it came from")
    .option("--config <file>", "the config to use (default: your own)")
    .addOption(formatOption())
    .action(async (flags: { readonly config?: string; readonly format: string }) => {
      const config = await loadConfig(flags.config);
      for (const notice of config.notices) log(notice);
      // An upstream's command may hold a credential that only the flag before it gives away.
      const settings = settingsInForce(config).map((setting) => ({
        ...setting,
        value: toPlain(redacted(toJson(setting.value as JsonLike))),
      }));
      if (flags.format === "json") print(JSON.stringify(settings));
      else for (const { key, value, from } of settings) print(inert(`${key} = ${JSON.stringify(value)}  # ${from}`));
    });
  withExamples(command.command("schema"), "toolfence config schema > toolfence.schema.json")
    .description("print the JSON Schema of toolfence.toml, for editors")
    .action(() =>
      print(
        JSON.stringify(
          { title: "toolfence.toml", ...z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7" }) },
          null,
          2,
        ),
      ),
    );
  withExamples(command.command("sign <file>"), "toolfence config sign toolfence.toml --key admin.pem")
    .description("sign an administrator's config and its policy files")
    .requiredOption("--key <file>", "an Ed25519 private key in PEM form")
    .action(async (written: string, { key }: { readonly key: string }) => {
      const file = path.resolve(written);
      writeSignature(file, (await resolveConfig(await readSettings(file), file)).policies, key);
      print(`Wrote ${file}.sig`);
    });
};
export default define;
