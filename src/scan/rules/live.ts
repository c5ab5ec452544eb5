import type { Rule } from "../rule.ts";
import { WORDING_RULES } from "./wording.ts";

/** The rules that can judge a tool definition alone. The proxy loads only these. */
export const LIVE_RULES: readonly Rule[] = [...WORDING_RULES];
