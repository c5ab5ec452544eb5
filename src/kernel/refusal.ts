/** The stages of the pipeline, in order. */
export const FENCES = [
  "wire",
  "registry",
  "argument",
  "lineage",
  "policy",
  "approval",
  "authorization",
  "ledger",
  "content",
] as const;
export type Fence = (typeof FENCES)[number];

/** Why a call did not run. A code never changes its meaning, and a hint never echoes an argument's value. */
export interface Refusal<Code extends string = string> {
  readonly fence: Fence;
  readonly code: Code;
  /** A JSON Pointer into the arguments. */
  readonly field?: string;
  /** What the model or the person can do about it. */
  readonly hint: string;
  /** With `APPROVAL_REQUIRED` from the guard: the question that waits for an answer. */
  readonly questionId?: string;
}

export type Refused<Code extends string = string> = { readonly ok: false; readonly refusal: Refusal<Code> };
export type Result<T, Code extends string = string> = { readonly ok: true; readonly value: T } | Refused<Code>;

export const accept = <T>(value: T): { readonly ok: true; readonly value: T } => ({ ok: true, value });

export const refuse = <Code extends string>(fence: Fence, code: Code, hint: string, field?: string): Refused<Code> => ({
  ok: false,
  refusal: field === undefined ? { fence, code, hint } : { fence, code, field, hint },
});

/** A refusal as the sentence that a model is given. */
export function refusalSentence({ code, field, hint }: Refusal): string {
  const opening = code === "APPROVAL_REQUIRED" ? "Toolfence is holding this call" : "Toolfence refused this call";
  return `${opening}${field ? ` (argument ${field})` : ""}: ${hint.replace(/\.?$/, ".")}`;
}
