import fs from "node:fs";
import path from "node:path";
import type { StoredOAuthClientInformation, StoredOAuthTokens } from "@modelcontextprotocol/client";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";

export interface StoredSignIn {
  readonly version: 1;
  readonly client?: StoredOAuthClientInformation | undefined;
  readonly tokens?: StoredOAuthTokens | undefined;
  /** The loopback port that the client was registered with. */
  readonly port?: number | undefined;
}

/** One server's sign-in, in a file that only its owner can read. It is read afresh, as other proxies share it. */
export class OAuthStore {
  readonly #file: string;

  constructor(folder: string, server: URL) {
    this.#file = path.join(folder, `${digest(server.href).slice(0, 32)}.json`);
  }

  read(): StoredSignIn {
    if (!fs.existsSync(this.#file)) return { version: 1 };
    try {
      const stored = JSON.parse(fs.readFileSync(this.#file, "utf8")) as StoredSignIn;
      if (stored.version === 1) return stored;
    } catch {
      // The parser's own message could quote a token.
    }
    throw new Failure(`${this.#file} is damaged or from a later Toolfence; delete it to sign in again`);
  }

  update(changes: Partial<StoredSignIn>): void {
    const draft = `${this.#file}.${process.pid}`;
    fs.mkdirSync(path.dirname(draft), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, JSON.stringify({ ...this.read(), ...changes }), { mode: 0o600 });
    fs.renameSync(draft, this.#file);
  }
}
