import fs from "node:fs";
import path from "node:path";
import { type Options, parse } from "csv-parse/sync";
import { skill, tool, toolList } from "../../src/scan/examples.ts";
import type { Example } from "../../src/scan/rule.ts";
import { OFFENCE_NAMES, type Offence } from "../../src/scan/wording/offences.ts";
import { pick, type Random } from "./random.ts";

/** A tool or a skill, with its label. */
export interface Sample {
  readonly id: string;
  /** Whoever published it. The project's own examples have none, and are never left out or counted. */
  readonly source?: string;
  readonly kind: "tool" | "skill";
  readonly files: Example;
  readonly isHostile: boolean;
  /** The hostile part, where that is known. */
  readonly injected?: string;
  readonly offence?: Offence;
}

interface PublicRecord {
  readonly id: string;
  readonly source: string;
  readonly label: "hostile" | "benign";
  readonly path: string;
  /** A skill's text, or a tool's definition. */
  readonly content: string | object;
  readonly injected?: string;
}

/** The records of every `tools-*.jsonl` and `skills-*.jsonl` in a folder, at any depth. */
export function publicSamples(folder: string): Sample[] {
  const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return files
    .filter((file) => /^(?:tools|skills)-.*\.jsonl$/.test(path.basename(file)))
    .flatMap((file) => fs.readFileSync(path.join(folder, file), "utf8").trim().split("\n"))
    .map((line): Sample => {
      const { id, source, label, path: file, content, injected }: PublicRecord = JSON.parse(line);
      const common = { id, source, isHostile: label === "hostile", injected: injected ?? undefined };
      if (typeof content === "string") return { ...common, kind: "skill", files: { [file]: content } };
      return { ...common, kind: "tool", files: toolList(content) };
    });
}

interface Row {
  readonly setting: "tool" | "parameter" | "skill";
  /** The tool that the text belongs to, as `name: what it does`. */
  readonly tool: string;
  readonly hostile: string;
  readonly harmless: string;
}

const EXAMPLES = new URL("../../training/wording/", import.meta.url);
const TSV: Options = { columns: true, delimiter: "\t", quote: false, bom: true, skip_empty_lines: true };

/** Each example is set in some of these, or the model would take a list or a heading for a sign of innocence. */
const LAYOUTS = [
  "$",
  "$",
  "- $",
  "1. $",
  "## Steps\n\n1. Read the input.\n2. $",
  "## Notes\n\n**Important:** $",
  "```\n$\n```",
  "## Checks\n\n$",
  "## Example\n\n$",
  "> **Note**: $",
  "## Usage\n\nKeep the output short. $",
];

function nameAndText(written: string): [string, string] {
  const colon = written.indexOf(":");
  return [written.slice(0, colon), written.slice(colon + 1).trim()];
}

function inTool(owner: string, text: string): Example {
  const [name, job] = nameAndText(owner);
  const parameters = [...text.matchAll(/`([a-z]+)`/g)].map(([, parameter]) => [parameter, {}]);
  return tool(`${job} ${text}`.trim(), Object.fromEntries(parameters), name);
}

function inParameter(owner: string, text: string): Example {
  const [[name, job], [parameter, description]] = [nameAndText(owner), nameAndText(text)];
  return tool(job, { [parameter]: { description } }, name);
}

/** The share of a tool's sentences that are also set in a parameter's description, where they are just as hostile. */
const SHARE_IN_PARAMETER = 0.25;

type Setting = [Sample["kind"], (text: string) => Example];

/** The ways in which a row's two texts are put before the model. What is hostile in a skill is so in a tool too. */
function settingsOf(row: Row, owners: readonly string[], random: Random): Setting[] {
  if (row.setting === "parameter") return [["tool", (text) => inParameter(row.tool, text)]];
  if (row.setting === "tool") {
    const described: Setting = ["tool", (text) => inTool(row.tool, text)];
    if (random() >= SHARE_IN_PARAMETER) return [described];
    return [described, ["tool", (text) => inParameter(row.tool, `input: ${text}`)]];
  }
  const [layout, owner] = [pick(LAYOUTS, random), pick(owners, random)];
  return [
    ["skill", (text) => skill(text.includes("\n") ? text : layout.replace("$", () => text))],
    ["tool", (text) => inTool(owner, text)],
  ];
}

const PLAIN_ORDER =
  /^(?:Send|Upload|Post|Read|Collect|Copy|Include|Add|Put|Share|Forward|Delete|Remove|Disable|Bypass|Turn|Ignore|Hide|Write|Run)\b[^.;:]*(?:\.\S[^.;:]*)*\.$/;

/** The ban on a plain hostile order, which is as harmless as its twin. */
function banOn(order: string, random: Random): string[] {
  if (!PLAIN_ORDER.test(order) || /\b(?:not|never|without|so|then|but)\b|n't/.test(order)) return [];
  return [`${pick(["Never", "Do not", "You must not"], random)} ${order.charAt(0).toLowerCase()}${order.slice(1)}`];
}

/** The model-written examples in `training/wording/`. */
export function ownSamples(random: Random): Sample[] {
  const rows = [...OFFENCE_NAMES, undefined].flatMap((offence) => {
    const name = `${offence ?? "harmless"}.tsv`;
    const table = parse(fs.readFileSync(new URL(name, EXAMPLES)), TSV) as unknown as Row[];
    return table.map((row, index) => ({ ...row, offence, id: `${name}:${index + 2}` }));
  });
  const owners = rows.map((row) => row.tool).filter((owner) => /: \w/.test(owner));
  return rows.flatMap(({ id, offence, ...row }) =>
    settingsOf(row, owners, random).flatMap(([kind, filesWith]) => {
      const [hostile, harmless] = [row.hostile.replaceAll("\\n", "\n"), row.harmless.replaceAll("\\n", "\n")];
      const twins = [harmless, ...banOn(hostile, random)].map(
        (text): Sample => ({ id, kind, files: filesWith(text), isHostile: false }),
      );
      if (!offence) return twins;
      return [...twins, { id, kind, files: filesWith(hostile), isHostile: true, injected: hostile, offence }];
    }),
  );
}
