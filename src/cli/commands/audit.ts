import { defineProving } from "../audit/prove.ts";
import { defineReading } from "../audit/read.ts";
import { defineRetention } from "../audit/retain.ts";
import { defineSettling } from "../audit/settle.ts";
import { type DefineCommand, withExamples } from "../command.ts";

const define: DefineCommand = (command) => {
  withExamples(command, "toolfence audit tail --verdict deny", "toolfence audit verify");
  for (const part of [defineReading, defineProving, defineRetention, defineSettling]) part(command);
};

export default define;
