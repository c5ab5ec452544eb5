import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import type { PinAction } from "../api/records.ts";
import { newId } from "../ids.ts";
import type { LogTransaction, LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";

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

/** Past this many at once, withheld tools share one record. */
const MOST_RECORDED = 20;

interface ServerRow {
  readonly facts: string;
  readonly pinned_at: number;
  readonly revision: string;
}

/** Names come from outside, and may be longer than an index allows. */
const idOf = (name: string): string => digest(toColumn(name));
const factsOf = ({ key, name, folder, command, identity }: ServerFacts): string =>
  toColumn({ key, name, folder, command, identity });
const serverOf = (row: ServerRow): PinnedServer => ({
  ...fromColumn<ServerFacts>(row.facts),
  pinnedAt: row.pinned_at,
  revision: row.revision,
});

export class Pins {
  readonly #writer: LogWriter;
  readonly #tenant: string;

  constructor(writer: LogWriter) {
    this.#writer = writer;
    this.#tenant = writer.tenant;
  }

  get(key: string): Promise<ServerPins | undefined> {
    return this.#read(this.#writer.driver, key);
  }

  async servers(name?: string): Promise<PinnedServer[]> {
    const rows = await this.#writer.driver.all<ServerRow>(
      "SELECT * FROM servers WHERE tenant = $1 ORDER BY pinned_at",
      [this.#tenant],
    );
    return rows.map(serverOf).filter((server) => name === undefined || server.name === name);
  }

  /** Stores the pins unless the key has some already. Either way it returns what is stored. */
  pinFirst(server: ServerFacts, tools: readonly ToolPin[]): Promise<ServerPins> {
    return this.#change(server.key, async (transaction, existing) => {
      if (existing) return existing;
      const values = [this.#tenant, idOf(server.key), factsOf(server), this.#writer.clock.wall(), newId()];
      await transaction.sql.run("INSERT INTO servers VALUES ($1, $2, $3, $4, $5)", values);
      for (const tool of tools) await this.#save(transaction.sql, server.key, tool);
      await record(transaction, server, "pinned", {
        digest: digest(toColumn(tools.map(({ accepted }) => accepted?.digest))),
      });
      await recordWithheld(transaction, server, tools);
      return (await this.#read(transaction.sql, server.key)) as ServerPins;
    });
  }

  /** Makes these the server's pending definitions, and drops any others. An accepted digest is never pending. */
  withhold(key: string, tools: ReadonlyMap<string, Withheld>): Promise<ServerPins> {
    return this.#change(key, async (transaction, server) => {
      if (!server) throw new Failure("this server's pins were forgotten while it ran; start it again");
      const before = new Map(server.tools.map((tool) => [tool.name, tool]));
      const changed: ToolPin[] = [];
      for (const name of new Set([...before.keys(), ...tools.keys()])) {
        const { accepted, pending: was } = before.get(name) ?? {};
        const pending = tools.get(name)?.digest === accepted?.digest ? undefined : tools.get(name);
        if (pending?.digest !== was?.digest || pending?.reason !== was?.reason)
          changed.push({ name, accepted, pending });
      }
      if (changed.length === 0) return server;
      for (const tool of changed) await this.#save(transaction.sql, key, tool);
      await this.#revise(transaction.sql, server);
      await recordWithheld(transaction, server, changed);
      return (await this.#read(transaction.sql, key)) as ServerPins;
    });
  }

  /** False unless exactly this digest is pending. */
  accept(key: string, name: string, shown: string, by: string): Promise<boolean> {
    return this.#change(key, async (transaction, server) => {
      const pending = server?.tools.find((tool) => tool.name === name)?.pending;
      if (!server || !pending || pending.digest !== shown) return false;
      await this.#save(transaction.sql, key, { name, accepted: { text: pending.text, digest: shown } });
      await this.#revise(transaction.sql, server);
      await record(transaction, server, "accepted", { tool: name, digest: shown, by });
      return true;
    });
  }

  /** Records the command and identity that a person accepted. */
  update(server: ServerFacts): Promise<void> {
    return this.#change(server.key, async (transaction, existing) => {
      if (!existing || factsOf(existing) === factsOf(server)) return;
      await this.#revise(transaction.sql, server);
      await record(transaction, server, "pinned", { digest: digest(factsOf(server)) });
    });
  }

  forget(key: string, by: string): Promise<boolean> {
    return this.#change(key, async (transaction, server) => {
      if (!server) return false;
      await transaction.sql.run("DELETE FROM tools WHERE tenant = $1 AND server = $2", [this.#tenant, idOf(key)]);
      await transaction.sql.run("DELETE FROM servers WHERE tenant = $1 AND id = $2", [this.#tenant, idOf(key)]);
      await record(transaction, server, "forgotten", { by });
      return true;
    });
  }

  /** One indexed read: ask before refusing a withheld tool, and on a timer. */
  async revision(key: string): Promise<string | undefined> {
    return (await this.#server(this.#writer.driver, key))?.revision;
  }

  #change<T>(
    key: string,
    work: (transaction: LogTransaction, server: ServerPins | undefined) => Promise<T>,
  ): Promise<T> {
    return this.#writer.write(async (transaction) => {
      await transaction.sql.lock([`pins ${idOf(key)}`]);
      return work(transaction, await this.#read(transaction.sql, key));
    }, true);
  }

  async #server(sql: Sql, key: string): Promise<PinnedServer | undefined> {
    const [row] = await sql.all<ServerRow>("SELECT * FROM servers WHERE tenant = $1 AND id = $2", [
      this.#tenant,
      idOf(key),
    ]);
    return row && serverOf(row);
  }

  /** The revision is read first, so a change in between shows as a stale revision and is read again. */
  async #read(sql: Sql, key: string): Promise<ServerPins | undefined> {
    const server = await this.#server(sql, key);
    if (!server) return undefined;
    const rows = await sql.all<{ pin: string }>("SELECT pin FROM tools WHERE tenant = $1 AND server = $2", [
      this.#tenant,
      idOf(key),
    ]);
    return {
      ...server,
      tools: rows.map(({ pin }) => fromColumn<ToolPin>(pin)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    };
  }

  async #save(sql: Sql, key: string, tool: ToolPin): Promise<void> {
    const which = [this.#tenant, idOf(key), idOf(tool.name)];
    await sql.run("DELETE FROM tools WHERE tenant = $1 AND server = $2 AND id = $3", which);
    if (tool.accepted || tool.pending)
      await sql.run("INSERT INTO tools VALUES ($1, $2, $3, $4)", [...which, toColumn(tool)]);
  }

  async #revise(sql: Sql, server: ServerFacts): Promise<void> {
    const values = [this.#tenant, idOf(server.key), factsOf(server), newId()];
    await sql.run("UPDATE servers SET facts = $3, revision = $4 WHERE tenant = $1 AND id = $2", values);
  }
}

const record = (
  { append }: LogTransaction,
  { key, name }: ServerFacts,
  action: PinAction,
  details: { tool?: string; digest?: string; by?: string },
): Promise<void> => append({ type: "pin", action, server: name, key, ...details, tool: details.tool?.slice(0, 200) });

async function recordWithheld(
  transaction: LogTransaction,
  server: ServerFacts,
  tools: readonly ToolPin[],
): Promise<void> {
  const withheld = tools.filter(({ pending }) => pending);
  if (withheld.length > MOST_RECORDED) return record(transaction, server, "withheld", {});
  for (const { name, pending } of withheld)
    await record(transaction, server, "withheld", { tool: name, digest: pending?.digest });
}
