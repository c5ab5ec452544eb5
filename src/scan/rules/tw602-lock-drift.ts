import type { RuleInfo } from "../rule.ts";

/** Only `verify` reports this: it needs the lock beside the surface. */
const lockDrift: RuleInfo = {
  id: "TW602",
  category: "governance",
  summary: "differs from the lock",
  severity: "critical",
  confidence: "high",
  why: "An extension can be harmless when it is reviewed and turn hostile later. A change is critical, an addition medium and a removal low.",
  remedy: "Review the difference. If it is wanted, run `toolfence lock` and commit the result; if not, undo it.",
};

export default lockDrift;
