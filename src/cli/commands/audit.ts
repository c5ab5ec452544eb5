import type { Command } from "commander";
import { defineInterventions } from "../audit/interventions.ts";
import { defineRetention } from "../audit/retention.ts";
import { defineTail } from "../audit/tail.ts";
import { defineVerify } from "../audit/verify.ts";
import { withExamples } from "../command.ts";

export default function define(command: Command): void {
  withExamples(command, "toolfence audit tail --verdict deny", "toolfence audit verify");
  for (const part of [defineTail, defineVerify, defineRetention, defineInterventions]) part(command);
}
