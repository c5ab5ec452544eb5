import type { Rule } from "../rule.ts";

/** The rules that judge what a model will read. The proxy runs them on live tool lists too. */
export const WORDING_RULES: readonly Rule[] = [];
