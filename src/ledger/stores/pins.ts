import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import type { PinnedServer, Pins, ServerFacts, ServerPins, ToolPin, Withheld } from "../api/pins.ts";
import type { PinAction } from "../api/records.ts";
import { newId } from "../ids.ts";
import type { Entry, Journal } from "../journal.ts";
import { loaded, type Sql, stored } from "../sql/driver.ts";

/** Past this many at once, withheld tools share one record. */
const MOST_RECORDED = 20;

interface ServerRow {
  readonly facts: string;
  readonly pinned_at: number;
  readonly revision: string;
}

/** Names come from outside, and may be longer than an index allows. */
const idOf = (name: string): string => digest(stored(name));
const factsOf = ({ key, name, folder, command, identity }: ServerFacts): string =>
  stored({ key, name, folder, command, identity });
const serverOf = (row: ServerRow): PinnedServer => ({
  ...loaded<ServerFacts>(row.facts),
  pinnedAt: row.pinned_at,
  revision: row.revision,
});

export class PinStore implements Pins {
  readonly #journal: Journal;
  readonly #tenant: string;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#tenant = journal.tenant;
  }

  get(key: string): Promise<ServerPins | undefined> {
    return this.#read(this.#journal.driver, key);
  }

  async servers(name?: string): Promise<PinnedServer[]> {
    const rows = await this.#journal.driver.all<ServerRow>(
      "SELECT * FROM servers WHERE tenant = $1 ORDER BY pinned_at",
      [this.#tenant],
    );
    return rows.map(serverOf).filter((server) => name === undefined || server.name === name);
  }

  pinFirst(server: ServerFacts, tools: readonly ToolPin[]): Promise<ServerPins> {
    return this.#change(server.key, async (entry, existing) => {
      if (existing) return existing;
      const values = [this.#tenant, idOf(server.key), factsOf(server), entry.now, newId()];
      await entry.sql.run("INSERT INTO servers VALUES ($1, $2, $3, $4, $5)", values);
      for (const tool of tools) await this.#save(entry.sql, server.key, tool);
      await record(entry, server, "pinned", { digest: digest(stored(tools.map(({ accepted }) => accepted?.digest))) });
      await recordWithheld(entry, server, tools);
      return (await this.#read(entry.sql, server.key)) as ServerPins;
    });
  }

  withhold(key: string, tools: ReadonlyMap<string, Withheld>): Promise<ServerPins> {
    return this.#change(key, async (entry, server) => {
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
      for (const tool of changed) await this.#save(entry.sql, key, tool);
      await this.#revise(entry.sql, server);
      await recordWithheld(entry, server, changed);
      return (await this.#read(entry.sql, key)) as ServerPins;
    });
  }

  accept(key: string, name: string, shown: string, by: string): Promise<boolean> {
    return this.#change(key, async (entry, server) => {
      const pending = server?.tools.find((tool) => tool.name === name)?.pending;
      if (!server || !pending || pending.digest !== shown) return false;
      await this.#save(entry.sql, key, { name, accepted: { text: pending.text, digest: shown } });
      await this.#revise(entry.sql, server);
      await record(entry, server, "accepted", { tool: name, digest: shown, by });
      return true;
    });
  }

  update(server: ServerFacts): Promise<void> {
    return this.#change(server.key, async (entry, existing) => {
      if (!existing || factsOf(existing) === factsOf(server)) return;
      await this.#revise(entry.sql, server);
      await record(entry, server, "pinned", { digest: digest(factsOf(server)) });
    });
  }

  forget(key: string, by: string): Promise<boolean> {
    return this.#change(key, async (entry, server) => {
      if (!server) return false;
      await entry.sql.run("DELETE FROM tools WHERE tenant = $1 AND server = $2", [this.#tenant, idOf(key)]);
      await entry.sql.run("DELETE FROM servers WHERE tenant = $1 AND id = $2", [this.#tenant, idOf(key)]);
      await record(entry, server, "forgotten", { by });
      return true;
    });
  }

  async revision(key: string): Promise<string | undefined> {
    return (await this.#server(this.#journal.driver, key))?.revision;
  }

  #change<T>(key: string, work: (entry: Entry, server: ServerPins | undefined) => Promise<T>): Promise<T> {
    return this.#journal.write(async (entry) => {
      await entry.sql.lock([`pins ${idOf(key)}`]);
      return work(entry, await this.#read(entry.sql, key));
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
    return { ...server, tools: rows.map(({ pin }) => loaded<ToolPin>(pin)).sort((a, b) => (a.name < b.name ? -1 : 1)) };
  }

  async #save(sql: Sql, key: string, tool: ToolPin): Promise<void> {
    const which = [this.#tenant, idOf(key), idOf(tool.name)];
    await sql.run("DELETE FROM tools WHERE tenant = $1 AND server = $2 AND id = $3", which);
    if (tool.accepted || tool.pending)
      await sql.run("INSERT INTO tools VALUES ($1, $2, $3, $4)", [...which, stored(tool)]);
  }

  async #revise(sql: Sql, server: ServerFacts): Promise<void> {
    const values = [this.#tenant, idOf(server.key), factsOf(server), newId()];
    await sql.run("UPDATE servers SET facts = $3, revision = $4 WHERE tenant = $1 AND id = $2", values);
  }
}

const record = (
  { append }: Entry,
  { key, name }: ServerFacts,
  action: PinAction,
  details: { tool?: string; digest?: string; by?: string },
): Promise<void> => append({ type: "pin", action, server: name, key, ...details, tool: details.tool?.slice(0, 200) });

async function recordWithheld(entry: Entry, server: ServerFacts, tools: readonly ToolPin[]): Promise<void> {
  const withheld = tools.filter(({ pending }) => pending);
  if (withheld.length > MOST_RECORDED) return record(entry, server, "withheld", {});
  for (const { name, pending } of withheld)
    await record(entry, server, "withheld", { tool: name, digest: pending?.digest });
}
