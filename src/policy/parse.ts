import type { ActionConstraint, DetailedError, EntityUidJson } from "@cedar-policy/cedar-wasm/nodejs";
import { EFFECTS } from "../kernel/operation.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { isMisspelling } from "../text/spelling.ts";
import { describeError, withCedar } from "./engine.ts";
import { PRINCIPAL_ATTRIBUTES } from "./facts.ts";
import { type Reads, readsOf, someNode } from "./reads.ts";

export interface PolicySource {
  /** The file, as messages should name it. */
  readonly name: string;
  readonly text: string;
  /** Set for text that a host program gave, which is in no file. */
  readonly inline?: true | undefined;
}

export interface Policy {
  readonly id: string;
  /** `file:line`. */
  readonly place: string;
  readonly text: string;
  readonly effect: "permit" | "forbid";
  /** Whether it asks a person instead of refusing. */
  readonly asks: boolean;
  /** Who may answer its question, if it says: `caller`, or a group. */
  readonly approvers: string | undefined;
  readonly reason: string;
  /** The tools and effects that it is limited to, if any. */
  readonly actions: readonly string[] | undefined;
  /** The server that it is limited to, if any. */
  readonly server: string | undefined;
  /** Every tool that it names anywhere, as `<server>/<tool>`, and every server, as `<server>/*`. */
  readonly mentions: readonly string[];
  readonly reads: Reads;
}

/** Cedar recurses once for each operator, and overflows its stack a little above this. */
const MAX_OPERATORS = 64;
const OPERATOR = /&&|\|\||[-+*!.([{]|\bif\b/g;
const STRING_OR_COMMENT = /"(?:[^"\\]|\\.)*"|\/\/.*/g;

const countLines = (text: string): number => text.split("\n").length - 1;

function checkSize({ name, text }: PolicySource): void {
  let line = 1;
  for (const statement of text.replace(STRING_OR_COMMENT, (found) => "\n".repeat(countLines(found))).split(";")) {
    line += countLines(statement);
    const chained = statement.match(/&&|\|\|/g)?.length ?? 0;
    if (chained > MAX_OPERATORS || (statement.match(OPERATOR)?.length ?? 0) > 10 * MAX_OPERATORS) {
      throw new Failure(
        `${name}:${line}: a policy may hold ${MAX_OPERATORS} conditions; split it, or use [...].contains()`,
      );
    }
  }
}

function syntaxFailure({ name, text }: PolicySource, [error]: readonly DetailedError[]): Failure {
  const before = Buffer.from(text)
    .subarray(0, error?.sourceLocations?.[0]?.start ?? 0)
    .toString();
  return new Failure(`${name}:${countLines(before) + 1}: ${error ? describeError(error) : "not a Cedar policy"}`);
}

function actionsOf(constraint: ActionConstraint): string[] | undefined {
  if (constraint.op === "All" || "slot" in constraint) return undefined;
  const entities: EntityUidJson[] = "entities" in constraint ? constraint.entities : [constraint.entity];
  return entities.map((entity) => ("__entity" in entity ? entity.__entity : entity).id);
}

function mentionsIn(tree: unknown): string[] {
  if (typeof tree !== "object" || tree === null) return [];
  const { type, id } = tree as { readonly type?: unknown; readonly id?: unknown };
  if (type === "Server" && typeof id === "string") return [`${id}/*`];
  if (type === "Action" && typeof id === "string") return id.includes("/") ? [id] : [];
  return Object.values(tree).flatMap(mentionsIn);
}

const isEmptySet = (node: Readonly<Record<string, unknown>>): boolean =>
  Array.isArray(node.Set) && node.Set.length === 0;
const isPattern = ({ type, id }: Readonly<Record<string, unknown>>): boolean =>
  (type === "Action" || type === "Server") && String(id).includes("*");

function testsMissingAttribute({ has }: Readonly<Record<string, unknown>>): boolean {
  const { left, attr } = (has ?? {}) as { readonly left?: { readonly Var?: string }; readonly attr?: unknown };
  return left?.Var === "resource" || (left?.Var === "principal" && !PRINCIPAL_ATTRIBUTES.some((name) => name === attr));
}

const isEffect = (action: string): boolean => (EFFECTS as readonly string[]).includes(action);

function readPolicy(text: string, place: string): Policy {
  const answer = withCedar((cedar) => cedar.policyToJson(text));
  const fault = (reason: string): Failure => new Failure(`${place}: ${reason}`);
  if (answer.type === "failure") throw fault(answer.errors.map(describeError).join("; "));
  const { effect, action, resource, conditions, annotations = {} } = answer.json;
  const actions = actionsOf(action);
  if (actions?.length === 0 || someNode(conditions, isEmptySet))
    throw fault("a condition on an empty set is always or never true");
  if (someNode(answer.json, isPattern))
    throw fault('Cedar reads no * in a name; for all of a server\'s tools, write `resource == Server::"NAME"`');
  if (someNode(conditions, testsMissingAttribute))
    throw fault(
      `this \`has\` is never true: principal has only ${PRINCIPAL_ATTRIBUTES.join(", ")}, and resource nothing`,
    );
  const stray = actions?.find((name) => !name.includes("/") && !isEffect(name));
  if (stray !== undefined)
    throw fault(`${JSON.stringify(stray)} is neither "<server>/<tool>" nor an effect (${EFFECTS.join(", ")})`);
  if (action.op === "==" && actions?.some(isEffect))
    throw fault("an effect is a group of tools: write `action in`, not `action ==`");
  const asks = "approval" in annotations;
  if (asks && effect === "permit") throw fault("@approval belongs on a forbid");
  const { approvers } = annotations;
  if (approvers !== undefined && !(asks && approvers))
    throw fault('@approvers goes with @approval, and names "caller" or a group');
  const misspelt = Object.keys(annotations).find((name) => name !== "approvers" && isMisspelling(name, "approvers"));
  if (misspelt) throw fault(`@${misspelt} would have no effect; write @approvers`);
  const server = mentionsIn(resource)[0]?.slice(0, -"/*".length);
  const id = annotations.id || place;
  const reason = annotations.approval || annotations.reason || `it matches the rule ${id}`;
  return {
    id,
    place,
    text,
    effect,
    asks,
    approvers,
    reason,
    actions,
    server,
    mentions: mentionsIn(answer.json),
    reads: readsOf(conditions),
  };
}

/** The policies of one file, in the order written. */
export function parsePolicies(source: PolicySource): Policy[] {
  checkSize(source);
  try {
    const parts = withCedar((cedar) => cedar.policySetTextToParts(source.text));
    if (parts.type === "failure") throw syntaxFailure(source, parts.errors);
    if (parts.policy_templates.length > 0)
      throw new Failure(`${source.name}: templates (?principal, ?resource) are not supported`);
    // Cedar returns them ordered by their numbers as text: 0, 1, 10, 11, 2.
    const order = parts.policies.map((_, index) => String(index)).sort();
    const written = parts.policies
      .map((text, index) => ({ text, position: Number(order[index]) }))
      .sort((a, b) => a.position - b.position);
    let [offset, line] = [0, 1];
    return written.map(({ text }) => {
      const start = Math.max(offset, source.text.indexOf(text, offset));
      const first = line + countLines(source.text.slice(offset, start));
      [offset, line] = [start + text.length, first + countLines(text)];
      return readPolicy(text, `${source.name}:${first}`);
    });
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`${source.name}: Cedar cannot read it (${messageOf(error)})`);
  }
}
