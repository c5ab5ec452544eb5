// What a script or a command writes into files, which may itself be a script.
import { type ScriptFacts, scriptFacts } from "../../effects/commands/analyse.ts";
import { unknownMachine } from "../../effects/commands/context.ts";
import { type Fact, type FactOf, factsOfKind, type Location } from "../../effects/facts.ts";
import { baseName, type SimpleCommand } from "../../effects/shell/command.ts";
import { languageOfScript } from "../../effects/shell/interpreters.ts";
import { textWrittenBy } from "../../effects/shell/output.ts";
import { groupedBy, remembered } from "../../text/lookup.ts";

const MOST_SCRIPTS = 64;

const printedBy = remembered((command: SimpleCommand) => ({
  text: command.input?.value ?? textWrittenBy(command, unknownMachine()),
}));

/** The text that a write puts into its file, as far as it can be told. */
export const writtenBy = ({ command, path }: FactOf<"file">, { outputs }: ScriptFacts): string =>
  command ? printedBy(command).text : (outputs.texts?.get(baseName(path)) ?? "");

function placedAt(fact: Fact, { start, end }: Location): Fact {
  const placed = { ...fact, start, end };
  return placed.kind === "run" && placed.source ? { ...placed, source: { ...placed.source, start, end } } : placed;
}

/** Adds what the scripts do that a text writes out, at the place where it writes them. */
export function withWrittenScripts(own: ScriptFacts): ScriptFacts {
  const writes = factsOfKind(own.facts, "file").filter(({ access, how }) => access === "write" && how !== "attributes");
  const scripts = [...groupedBy(writes, (write) => writtenBy(write, own))].filter(([text]) => text.startsWith("#!"));
  if (scripts.length > MOST_SCRIPTS) return { ...own, fault: "too-large" };
  // More may be added to a script's own file, so that counts as a file that it is given.
  const written = scripts.map(([text, [write]]) => ({
    write,
    ...scriptFacts(text.replaceAll("$0", "$1"), languageOfScript(text)),
  }));
  const placed = written.flatMap(({ facts, write }) => facts.map((fact) => placedAt(fact, write)));
  const isTooLarge = written.some(({ fault }) => fault === "too-large");
  return { ...own, facts: [...own.facts, ...placed], fault: isTooLarge ? "too-large" : own.fault };
}
