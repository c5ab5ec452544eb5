import type { ScriptOutputs } from "../commands/data-flow.ts";
import type { Fact } from "../facts.ts";
import { CodeInterpreter } from "./interpreter.ts";
import { parseJavaScript } from "./javascript.ts";
import { parseOtherLanguage } from "./other-languages.ts";
import { parsePython } from "./python.ts";
import { TooMuchWork } from "./syntax.ts";
import { type CodeContext, type CodeLanguage, Trace } from "./trace.ts";

const PARSERS = { python: parsePython, javascript: parseJavaScript, other: parseOtherLanguage } as const;
const LONGEST_SOURCE = 1_000_000;

export interface CodeFacts {
  readonly facts: readonly Fact[];
  /** Set if the code is too long, too deeply nested or too much work to follow to its end. */
  readonly fault: "too-large" | undefined;
  readonly outputs: ScriptOutputs;
}

/** What a program would do. It runs nothing, and its cost is bounded by the program's length. */
export function codeFacts(source: string, language: CodeLanguage, context: CodeContext): CodeFacts {
  const trace = new Trace(source, language, context);
  let fault: CodeFacts["fault"];
  try {
    if (source.length > LONGEST_SOURCE) throw new TooMuchWork();
    const result = new CodeInterpreter(trace, PARSERS[language]).run();
    if (context.printsResult) trace.show(result);
  } catch (error) {
    // A `RangeError` is the stack overflowing on deeply nested code.
    if (!(error instanceof TooMuchWork || error instanceof RangeError)) throw error;
    fault = "too-large";
  }
  return { facts: trace.facts, fault, outputs: trace.outputs };
}
