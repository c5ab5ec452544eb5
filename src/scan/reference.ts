import { redactSecrets } from "../knowledge/secrets.ts";
import { inert } from "../text/terminal.ts";
import { CATALOGUE } from "./catalogue.ts";
import type { Example, Rule, RuleInfo } from "./rule.ts";

const INTRODUCTION = `# Rules

Generated from the rules by \`toolfence rules --out docs/rules.md\`. Each example here is also a test.
\`TW\` rules keep Toolward's ids; \`TF\` rules are Toolfence's own. The severity is a rule's usual one, and
[Scanning](scan.md) explains how a finding's place changes it. Invisible characters are shown as escapes.`;

function shown(label: string, example: Example): string[] {
  // Where a skill only carries a script, the script is the example.
  const files = Object.entries(example).filter(([path], _, all) => all.length === 1 || !path.endsWith("SKILL.md"));
  return files.map(([path, content], index) => {
    const isJson = path.endsWith(".json");
    const text = redactSecrets(isJson ? content.replace(/\n\s*/g, " ").trim() : content.trimEnd());
    const lines = text.split("\n").map((line) => inert(line, 400));
    return `${index === 0 ? label : "and"}, in \`${path}\`:\n\n\`\`\`\`${isJson ? "json" : "text"}\n${lines.join("\n")}\n\`\`\`\``;
  });
}

export function ruleSection(rule: RuleInfo | Rule): string {
  const { id, summary, category, severity, confidence, why, remedy } = rule;
  const examples =
    "shouldFlag" in rule
      ? [...shown("Reported", rule.shouldFlag[0]), ...shown("Not reported", rule.shouldNotFlag[0])]
      : [];
  const title = `**${summary.charAt(0).toUpperCase()}${summary.slice(1)}** (${category}, ${severity}, ${confidence} confidence)`;
  return [`## ${id}`, title, why, `Remedy: ${remedy}`, ...examples].join("\n\n");
}

export function ruleReference(): string {
  const rows = CATALOGUE.map(
    ({ id, severity, summary }) => `| [${id}](#${id.toLowerCase()}) | ${severity} | ${summary} |`,
  );
  const table = ["| Rule | Severity | Finds |", "| --- | --- | --- |", ...rows].join("\n");
  return [INTRODUCTION, table, ...CATALOGUE.map(ruleSection)].join("\n\n");
}
