/** Text as it was reviewed, and the digest that identifies it. */
export interface Definition {
  readonly text: string;
  readonly digest: string;
}

export interface Withheld extends Definition {
  readonly reason: string;
}

/** With only `pending`, the tool was added or withheld from the start. With both, it changed. */
export interface ToolPin {
  readonly name: string;
  readonly accepted?: Definition;
  readonly pending?: Withheld;
}

export interface ServerFacts {
  readonly key: string;
  readonly name: string;
  readonly folder: string;
  /** Shown to people, so with secrets redacted. */
  readonly command: string;
  readonly identity: string;
}

export interface PinnedServer extends ServerFacts {
  readonly pinnedAt: number;
  /** Changes whenever anything pinned for this server does. */
  readonly revision: string;
}

export interface ServerPins extends PinnedServer {
  readonly tools: readonly ToolPin[];
}

export interface Pins {
  get(key: string): Promise<ServerPins | undefined>;
  servers(name?: string): Promise<PinnedServer[]>;
  /** Stores the pins unless the key has some already. Either way it returns what is stored. */
  pinFirst(server: ServerFacts, tools: readonly ToolPin[]): Promise<ServerPins>;
  /** Makes these the server's pending definitions, and drops any others. An accepted digest is never pending. */
  withhold(key: string, tools: ReadonlyMap<string, Withheld>): Promise<ServerPins>;
  /** False unless exactly this digest is pending. */
  accept(key: string, tool: string, digest: string, by: string): Promise<boolean>;
  /** Records the command and identity that a person accepted. */
  update(server: ServerFacts): Promise<void>;
  forget(key: string, by: string): Promise<boolean>;
  /** One indexed read: ask before refusing a withheld tool, and on a timer. */
  revision(key: string): Promise<string | undefined>;
}
