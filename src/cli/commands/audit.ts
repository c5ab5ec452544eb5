import type { Command } from "commander";
import { defineProving } from "../audit/prove.ts";
import { defineReading } from "../audit/read.ts";
import { defineRetention } from "../audit/retain.ts";
import { defineSettling } from "../audit/settle.ts";
import { withExamples } from "../command.ts";

export default function define(command: Command): void {
  withExamples(command, "toolfence audit tail --verdict deny", "toolfence audit verify");
  for (const part of [defineReading, defineProving, defineRetention, defineSettling]) part(command);
}
