import type { Rule } from "./rule.ts";
import { WORDING_RULES } from "./rules/wording.ts";

export const RULES: readonly Rule[] = [...WORDING_RULES];
