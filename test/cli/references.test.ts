import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import * as z from "zod";
import { programFor } from "../../src/cli/program.ts";
import { settingsSchema } from "../../src/config/schema.ts";
import { REFUSAL_CODES } from "../../src/console/refusal-codes.ts";
import { FENCES } from "../../src/kernel/refusal.ts";
import { repository } from "../support/project.ts";
import { family, isListed, titleOf } from "./support.ts";

const read = (file: string) => fs.readFileSync(path.join(repository, file), "utf8");
const code = (text: string) => `\`${text}\``;
/** Words that Markdown would take for markup are set as code. */
const plain = (text: string) => text.replace(/\S*[<*$]\S*?(?=[,.)]*(\s|$))/g, code);
const row = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head: string[], rows: string[][]) =>
  rows.length > 0 ? [[head, head.map(() => "---"), ...rows].map(row).join("\n")] : [];
const page = (...blocks: string[]) => `${blocks.join("\n\n")}\n`;
const sentence = (text: string) => `${text[0].toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

function sectionOf(command: Command) {
  const help = command.createHelp();
  const words = help.visibleArguments(command).filter(({ description }) => description);
  const flags = help.visibleOptions(command).filter(({ long }) => long !== "--help");
  return [
    `${command.parent.parent ? "###" : "##"} ${titleOf(command)}`,
    `${code(help.commandUsage(command))}\n\n${plain(sentence(command.description()))}`,
    ...table(
      ["Argument or flag", "Meaning"],
      [
        ...words.map((word) => [code(word.name()), plain(help.argumentDescription(word))]),
        ...flags.map((flag) => [code(flag.flags), plain(help.optionDescription(flag))]),
      ],
    ),
  ];
}

test("docs/commands.md is what --help says", async () => {
  const summaries = (await programFor([])).commands;
  const sections = [];
  for (const [index, summary] of summaries.entries()) {
    const top = (await programFor([summary.name()])).commands[index];
    sections.push(...family(top).filter(isListed).flatMap(sectionOf));
  }
  await expect(
    page(
      "# Commands",
      "This page is generated from the commands' own definitions. `toolfence COMMAND --help` adds examples.",
      "The exit status is 0 for success, 1 for findings or a refusal, and 2 for a mistake in the command or a failure.\n" +
        "`hook` follows [its host's rules](hooks.md) instead. Every command respects `NO_COLOR`.",
      ...table(
        ["Task", "Command", "Use it to"],
        summaries.map((one) => [
          one.helpGroup().slice(0, -1),
          `[${code(one.name())}](#${one.name()})`,
          one.description(),
        ]),
      ),
      ...sections,
    ),
  ).toMatchFileSnapshot("../../docs/commands.md");
});

function valuesOf(schema): string {
  if (schema.anyOf) return schema.anyOf.map(valuesOf).join(", or ");
  if (schema.enum ?? schema.const)
    return (schema.enum ?? [schema.const]).map((one) => code(JSON.stringify(one))).join(", ");
  if (schema.type === "array") return schema.items.enum ? `list of ${valuesOf(schema.items)}` : "list";
  return schema.type === "object" ? "table" : [schema.type].flat().join(", or ");
}

/** A section for this table, then one for each table inside it. */
function tablesOf(schema, title: string, about = ""): string[] {
  const [rows, nested] = [[], []];
  for (const [key, value] of Object.entries(schema.properties)) {
    const name = title ? `${title}.${key}` : key;
    const { description, items, additionalProperties: each } = value;
    const entry = key === "tools" ? '"SERVER/TOOL"' : "NAME";
    // A project's tables repeat those above.
    if (key === "projects")
      nested.push(
        '## `[projects."PATH"]`',
        `${plain(description)} It takes ${Object.keys(each.properties).map(code).join(", ")}.`,
      );
    else if (value.properties) nested.push(...tablesOf(value, name, description));
    else if (items?.properties) nested.push(...tablesOf(items, `[${name}]`, description));
    else if (each?.properties) nested.push(...tablesOf(each, `${name}.${entry}`, description));
    else {
      expect(description, `${name} needs a description`).toBeTruthy();
      rows.push([
        code(key),
        valuesOf(value),
        plain(description) + (schema.required?.includes(key) ? " Required." : ""),
      ]);
    }
  }
  const heading = [`## ${title ? code(`[${title}]`) : "Top level"}`, ...(about ? [plain(about)] : [])];
  return [...(rows.length > 0 ? [...heading, ...table(["Key", "Value", "Meaning"], rows)] : []), ...nested];
}

test("docs/config-keys.md is what the config's schema says", () =>
  expect(
    page(
      "# Config keys",
      "Every key of `toolfence.toml`, generated from the schema that checks it. [Configuration](config.md) says where the file\n" +
        "lives and how its tables combine.",
      ...tablesOf(z.toJSONSchema(settingsSchema, { io: "input" }), ""),
    ),
  ).toMatchFileSnapshot("../../docs/config-keys.md"));

test("docs/refusals.md is what the table of codes says", () =>
  expect(
    page(
      "# Refusal codes",
      "A refusal is `{ fence, code, field?, hint }`. The `fence` is the [stage](architecture.md) that stopped the call, and `field`\n" +
        "is a JSON Pointer into its arguments. The `hint` is one sentence for the model, and never repeats an argument's value.",
      "This page is generated. A code keeps its meaning in every later release. Codes marked † come only from\n" +
        "[the kernel](kernel.md), the verifier or other calls that your own program makes.",
      ...Object.entries(REFUSAL_CODES).flatMap(([fence, codes]) => [
        `## ${code(fence)}`,
        ...table(
          ["Code", "Meaning"],
          Object.entries(codes).map(([name, meaning]) => [code(name), meaning]),
        ),
      ]),
    ),
  ).toMatchFileSnapshot("../../docs/refusals.md"));

test("the table of codes holds exactly those of the source, each under its fence", () => {
  const refusing = "src/{contract,doors/proxy,doors/sdk,doors/serve,guard,kernel,ledger,manifest,registry}/**/*.ts";
  const source = globSync(refusing, { cwd: repository }).map(read).join("\n");
  const withFence = new RegExp(`"(${FENCES.join("|")})",\\s*(?:code: )?"([A-Z_]+)"`, "g");
  const pairs = Array.from(source.matchAll(withFence), ([, fence, name]) => [fence, name]);
  const others = Array.from(
    source.matchAll(/"(?!CLAUDE_|ERR_|LC_|TOOLFENCE_|SQLITE_)([A-Z]+(?:_[A-Z]+)+)"/g),
    ([, name]) => name,
  );
  const listed = Object.entries(REFUSAL_CODES).flatMap(([fence, codes]) =>
    Object.keys(codes).map((name) => [fence, name]),
  );
  const names = (list: string[][]) => list.map(([, name]) => name);
  expect(new Set(names(listed))).toEqual(new Set([...names(pairs), ...others]));
  expect(pairs.filter((pair) => !listed.some((one) => one.join() === pair.join()))).toEqual([]);
});
