import type { SyntaxNode } from "unbash";

/** The file that a test has found missing or empty if it ends that way, as `[ -f .env ]` has when it fails. */
export function missingWhen(node: SyntaxNode | undefined, succeeds: boolean): string | undefined {
  switch (node?.type) {
    case "CompoundList":
      return missingWhen(node.commands.at(-1), succeeds);
    case "Statement":
      return node.background ? undefined : missingWhen(node.command, succeeds);
    case "Pipeline": {
      const negations = node.prefixes.filter(({ type }) => type === "Negation");
      return missingWhen(node.commands.at(-1), negations.length % 2 === 0 ? succeeds : !succeeds);
    }
    case "TestCommand":
      return missingWhen(node.expression, succeeds);
    case "TestNot":
      return missingWhen(node.operand, node.negations.length % 2 === 0 ? succeeds : !succeeds);
    case "TestUnary":
      return /^-[efs]$/.test(node.operator) && !succeeds ? node.operand.value : undefined;
    case "Command": {
      const words = [node.name, ...node.suffix].map((word) => (word?.type === "Word" ? word.value : "")).join(" ");
      const [, not, file] = /^(?:test|\[) (! )?-[efs] (\S+)(?: \])?$/.exec(words) ?? [];
      return (not !== undefined) === succeeds ? file : undefined;
    }
    default:
      return undefined;
  }
}
