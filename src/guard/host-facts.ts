import { accept, type Refused, type Result, refuse } from "../kernel/refusal.ts";
import type { FactType, FactTypes, HostFacts } from "../policy/facts.ts";
import type { Services } from "./services.ts";

// Cedar throws on a lone surrogate.
const isText = (value: unknown): boolean => typeof value === "string" && value.isWellFormed();

const HAS_TYPE: Readonly<Record<FactType, (value: unknown) => boolean>> = {
  string: isText,
  integer: Number.isSafeInteger,
  number: Number.isFinite,
  boolean: (value) => typeof value === "boolean",
  strings: (value) => Array.isArray(value) && value.every(isText),
};

const invalid = (hint: string): Refused => refuse("policy", "FACT_INVALID", hint);

/** An undeclared fact is usually a misspelt one, and a policy that tests for the real name would then not apply. */
function checkFacts(types: FactTypes, facts: HostFacts): Refused | undefined {
  for (const [name, value] of Object.entries(facts)) {
    const type = Object.hasOwn(types, name) ? types[name] : undefined;
    if (!type) return invalid(`the host gave the fact ${name}, which the config's [facts] do not declare`);
    if (value !== undefined && !HAS_TYPE[type](value)) return invalid(`the host's fact ${name} is not of type ${type}`);
  }
  return undefined;
}

/** The session's facts, and over them those that the host looks up for one call. */
export async function hostFactsFor(
  { config, authority }: Services,
  lookUp: (() => HostFacts | Promise<HostFacts>) | undefined,
): Promise<Result<HostFacts>> {
  let facts: HostFacts;
  try {
    facts = { ...authority.claims.facts, ...(await lookUp?.()) };
  } catch {
    // The error may quote an argument, or the host's own data.
    return invalid("the host could not look up the facts about this call; check what its arguments refer to");
  }
  return checkFacts(config.facts, facts) ?? accept(facts);
}
