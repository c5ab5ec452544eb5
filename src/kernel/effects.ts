/** What a tool can do. `write` is local and reversible; `send` is any way that data leaves. */
export const EFFECTS = ["read", "write", "delete", "send", "pay", "execute", "admin"] as const;
export type Effect = (typeof EFFECTS)[number];

export const isEffectful = (effects: readonly Effect[]): boolean => effects.some((effect) => effect !== "read");
