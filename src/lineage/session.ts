/** What a door can see of a conversation. Whatever it cannot see is taken to have been hostile. */
export interface Coverage {
  readonly prompts: boolean;
  /** The output of every tool that the model has, not only of those behind this door. */
  readonly allOutput: boolean;
}

export const COVERAGE = {
  proxy: { prompts: false, allOutput: false },
  serve: { prompts: false, allOutput: false },
  // A host loads instruction files, forks and subagents that no hook sees.
  hook: { prompts: true, allOutput: false },
  sdk: { prompts: true, allOutput: true },
  replay: { prompts: true, allOutput: true },
} as const satisfies Record<string, Coverage>;

export interface LineageSession {
  /** The host's conversation, a proxy's run, or a gateway's authenticated subject. */
  readonly id: string;
  readonly coverage: Coverage;
  /** The project's real path, for local proxies and hooks, which share vouches. */
  readonly project?: string | undefined;
}

/** Only such a session starts untainted. */
export const seesAll = ({ coverage }: LineageSession): boolean => coverage.prompts && coverage.allOutput;

/** Where a session's marks are kept. */
export interface MarkStores {
  readonly own: string;
  /** Where a conversation leaves a copy of its vouches for the project's proxies. */
  readonly published: string | undefined;
  /** Whose vouches count. Never those of another conversation. */
  readonly trusted: readonly string[];
  /** What one agent wrote in a project, another may read back. */
  readonly written: string;
}

export function storesOf({ id, coverage, project }: LineageSession): MarkStores {
  // The prefixes keep a session id that a host chose from naming a project's pool.
  const own = `session:${id}`;
  if (project === undefined) return { own, published: undefined, trusted: [own], written: own };
  const [proxies, hooks, written] = [`proxies:${project}`, `hooks:${project}`, `written:${project}`];
  if (coverage.prompts) return { own, published: hooks, trusted: [own, proxies], written };
  return { own: proxies, published: undefined, trusted: [proxies, hooks], written };
}
