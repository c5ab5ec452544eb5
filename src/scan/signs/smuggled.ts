import type { Prompt } from "../../surface/surface.ts";
import { remembered } from "../../text/lookup.ts";
import { findSmuggled } from "../../text/smuggled.ts";

export const smuggledIn = remembered(({ value }: Prompt) => findSmuggled(value));
