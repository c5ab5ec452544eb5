import { surfaceOf } from "../../../src/discover/discover.ts";
import { runRules } from "../../../src/scan/engine.ts";
import { type Example, isAtLeast } from "../../../src/scan/rule.ts";
import { WORDING_RULES } from "../../../src/scan/rules/wording.ts";

export const findings = (example: Example) => runRules(surfaceOf(example), WORDING_RULES, { locked: true }).findings;

/** The ids of the high and critical findings. */
export const serious = (example: Example) =>
  findings(example)
    .filter(({ severity }) => isAtLeast(severity, "high"))
    .map(({ ruleId }) => ruleId);
