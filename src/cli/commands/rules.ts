import { type Command, Option } from "commander";
import { CATALOGUE } from "../../scan/catalogue.ts";
import { ruleReference, ruleSection } from "../../scan/reference.ts";
import type { RuleInfo } from "../../scan/rule.ts";
import { Failure } from "../../text/failure.ts";
import { withExamples } from "../command.ts";
import { withDisplayOptions } from "../scan-options.ts";
import { writeOutput } from "../terminal.ts";

function list(ids: string[], { format, out }: { format: string; out?: string }): void {
  const chosen = ids.map((wanted) => {
    const rule = CATALOGUE.find(({ id }) => id === wanted.toUpperCase());
    if (!rule) throw new Failure(`there is no rule ${wanted}; \`toolfence rules\` lists them`);
    return rule;
  });
  const asJson = (rule: RuleInfo): object => {
    const { id, category, summary, severity, confidence, why, remedy } = rule;
    return { id, category, title: summary, severity, confidence, why, remediation: remedy };
  };
  const json = (): string => JSON.stringify((ids.length > 0 ? chosen : CATALOGUE).map(asJson), null, 2);
  const page = (): string => (ids.length > 0 ? chosen.map(ruleSection).join("\n\n") : ruleReference());
  const text = `${format === "json" ? json() : page()}\n`;
  if (out === undefined) process.stdout.write(text);
  else writeOutput(out, text);
}

export default function define(command: Command): void {
  withExamples(withDisplayOptions(command), "toolfence rules TW203", "toolfence rules --format json")
    .description("Explain the scanner's rules, each with an example.")
    .argument("[ids...]", "only these rules")
    .addOption(
      new Option("-f, --format <format>", "the output format").choices(["md", "markdown", "json"]).default("md"),
    )
    .option("-o, --out <file>", "write to a file")
    .action(list);
}
