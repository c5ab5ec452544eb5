import { inert } from "../text/terminal.ts";
import { shellWord } from "../text/words.ts";

/** Something that the sandbox kept a program from doing. */
export interface Block {
  readonly kind: "host" | "read" | "write";
  /** A host, an address or an absolute path. */
  readonly target: string;
  /** Follows "Toolfence's sandbox" in a sentence. */
  readonly reason: string;
}

/** Hears what a confined program does at the sandbox's edge. */
export interface Observer {
  contacted(host: string): void;
  blocked(block: Block): void;
}

/** For the agent: what was blocked, and how to ask for it. */
export const explainBlock = ({ kind, target, reason }: Block): string =>
  inert(
    `Toolfence's sandbox ${reason}; to ask for it, run the command as \`toolfence exec --${kind} ${shellWord(target)} -- COMMAND\`.`,
    1000,
  );
