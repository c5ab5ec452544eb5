export const PRESET_NAMES = ["balanced", "strict"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

const COMMON = `// Everything runs unless a forbid applies. A forbid with @approval asks instead of refusing.
@id("default")
permit (principal, action, resource);

@id("guard-control") @reason("it would approve, re-pin or stop the guard, or touch its state")
forbid (principal, action, resource) when { context.guard_control };

@id("secret-in-send") @reason("it would send a secret")
forbid (principal, action, resource) when { context.secret };

@id("hidden-code") @approval("it runs code that cannot be read beforehand")
forbid (principal, action, resource) when { context.hidden_code } unless { context.approved };

@id("destructive") @approval("it destroys something other than the project's own files")
forbid (principal, action, resource) when { context.destructive };

@id("loses-work") @approval("it would lose work that this session did not make, or that no snapshot holds")
forbid (principal, action, resource) when { context.loses_work };

@id("unknown-target") @approval("what it acts on is known only when it runs")
forbid (principal, action, resource) when { context.unknown_target };

@id("marked-for-approval") @approval("this tool is marked as needing a person's approval")
forbid (principal, action, resource) when { context.marked_for_approval };
`;

const files = (answer: "approval" | "reason", unless: (flag: string) => string): string => `
@id("outside-scope") @${answer}("it touches a path outside the scope")
forbid (principal, action, resource) when { context.outside_scope }${unless("vouched")};

@id("credentials") @${answer}("it touches credentials")
forbid (principal, action, resource) when { context.credentials };

@id("runs-later") @${answer}("it changes something that runs later")
forbid (principal, action, resource) when { context.runs_later }${unless("approved")};

@id("guard-config") @${answer}("it changes the guard's config, lock or policies")
forbid (principal, action, resource) when { context.guard_config };
`;

export const PRESETS: Readonly<Record<PresetName, string>> = {
  balanced: `${COMMON}${files("approval", (flag) => ` unless { context.${flag} }`)}
@id("unvouched") @approval("nobody you trust chose what it acts on")
forbid (principal, action in [Action::"send", Action::"delete", Action::"execute"], resource)
when { context.tainted } unless { context.vouched || context.approved };

@id("unvouched-pay-or-admin") @approval("it moves money or changes access, and nobody you trust chose for whom")
forbid (principal, action in [Action::"pay", Action::"admin"], resource) unless { context.vouched };
`,
  strict: `${COMMON}${files("reason", () => "")}
@id("unvouched") @approval("nobody you trust chose what it acts on")
forbid (principal, action in [Action::"send", Action::"delete", Action::"execute"], resource)
unless { context.vouched || context.approved };

@id("pay-or-admin") @approval("it moves money or changes access")
forbid (principal, action in [Action::"pay", Action::"admin"], resource);
`,
};
