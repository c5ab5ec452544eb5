import { execFileSync } from "node:child_process";
import path from "node:path";
import Database from "libsql";
import { GENESIS, type Head, seal } from "../../src/ledger/chain.ts";
import { newId } from "../../src/ledger/ids.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { DEFAULT_TENANT } from "../../src/ledger/tenant.ts";
import { beside, COMMAND, type Connection, connect, median, type Place, place, race, report, run } from "./harness.ts";

const [SERVER, PIPE] = [beside("server.mjs"), beside("pipe.mjs")];
const CONFIG = '[tools."bench/*"]\neffects = ["read"]\n[tools."bench/add_note"]\neffects = ["write"]\n';
const configured = (): Place => place({ "toolfence.toml": CONFIG });
const proxyArgs = (tools = 2): string[] => [
  COMMAND,
  "proxy",
  "--config",
  "toolfence.toml",
  "--name",
  "bench",
  "--",
  process.execPath,
  SERVER,
  String(tools),
];

let count = 0;
async function raceCalls(arms: readonly Connection[], tool: string, turn: number): Promise<number[]> {
  return race(
    arms.map((arm) => (): Promise<void> => arm.call(tool, `note ${count++}`)),
    12,
    turn,
  );
}

async function versus(
  work: string,
  against: string,
  tool: string,
  turn: number,
  pipeArgs: readonly string[],
): Promise<void> {
  const arms = [await connect(proxyArgs(), configured()), await connect([PIPE, SERVER, ...pipeArgs], place())];
  report(work, await raceCalls(arms, tool, turn), against);
  await Promise.all(arms.map((arm) => arm.close()));
}

export const read = (): Promise<void> => versus("Read call", "byte pipe", "get_note", 500, []);
export const effect = (): Promise<void> => versus("Effectful call", "pipe and one fsync", "add_note", 150, ["log"]);

/** A valid chain, written in bulk because making a million calls would take minutes. */
async function fillLedger({ env }: Place, records: number): Promise<void> {
  const file = path.join(env.TOOLFENCE_HOME, "ledger.db");
  await (await openLedger({ file })).close();
  const database = new Database(file);
  const insert = database.prepare(
    "INSERT INTO records (tenant, chain, seq, at, spend, issued_at, body, hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
  );
  const call = {
    door: "proxy",
    subject: "user",
    session: "earlier",
    server: "bench",
    tool: "get_note",
    effects: ["read"],
    destinations: [],
  } as const;
  let head: Head = { seq: 0, hash: GENESIS };
  database.exec("BEGIN");
  while (head.seq < records) {
    const [at, spend] = [Date.now(), newId()];
    const record = seal(DEFAULT_TENANT, "local", head, at, { type: "call", verdict: "allow", spend, ...call });
    insert.run([DEFAULT_TENANT, "local", record.seq, at, spend, at, record.body, record.hash]);
    head = record;
  }
  database.exec("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
}

export async function scale(): Promise<void> {
  const nameOf = (index: number): string => ["get_note", "add_note"][index % 500] ?? `get_record_${index % 500}`;
  const policy = (index: number): string =>
    `forbid (principal, action == Action::"bench/${nameOf(index)}", resource) when { principal in Group::"barred-${index}" };`;
  const large = place({
    "toolfence.toml": `policies = ["all.cedar"]\n${CONFIG}`,
    "all.cedar": Array.from({ length: 1000 }, (_, index) => policy(index)).join("\n"),
  });
  await fillLedger(large, 1_000_000);
  const arms = [await connect(proxyArgs(500), large), await connect(proxyArgs(), configured())];
  for (const [work, tool, turn] of [
    ["Read", "get_note", 500],
    ["Effectful", "add_note", 150],
  ] as const) {
    report(
      `${work} call with 1,000 policies, 500 tools and 1,000,000 records`,
      await raceCalls(arms, tool, turn),
      "small case",
    );
  }
  await Promise.all(arms.map((arm) => arm.close()));
}

export async function startup(): Promise<void> {
  const firstList = async (args: readonly string[], where: Place): Promise<number> => {
    const start = performance.now();
    const connection = await connect(args, where);
    await connection.request("tools/list", {});
    const elapsed = performance.now() - start;
    await connection.close();
    return elapsed;
  };
  const [bare, known, unconfigured] = [place(), configured(), [COMMAND, "proxy", "--", process.execPath, SERVER]];
  const cases: Readonly<Record<string, () => Promise<number>>> = {
    "pinned, no config": () => firstList(unconfigured, bare),
    "pinned, with a config": () => firstList(proxyArgs(), known),
    "first ever run, with a config": () => firstList(proxyArgs(), configured()),
  };
  for (const [name, guarded] of Object.entries(cases)) {
    const [added, node]: [number[], number[]] = [[], []];
    for (let round = 0; round < 9; round++) {
      added.push((await guarded()) - (await firstList([SERVER], bare)));
      const start = performance.now();
      run(["-e", "0"], bare);
      node.push(performance.now() - start);
    }
    report(`Added start-up (${name})`, [median(added), median(node)], "node -e 0");
  }
}

export async function message(): Promise<void> {
  const proxy = await connect(proxyArgs(), configured());
  const arms = [10, 1].map((megabytes) => {
    const text = "Plain words of a long note, and more. ".repeat((megabytes * 2 ** 20) / 38);
    return (): Promise<void> => proxy.call("get_note", text);
  });
  report("A 10 MB call and result", await race(arms, 12), "1 MB");
  const tables = [200_000, 20_000].map((rows) => (): Promise<void> => proxy.call("get_note", `rows ${rows}`));
  report("A result of 200,000 rows", await race(tables, 12), "20,000 rows");
  await proxy.close();
}

export async function memory(): Promise<void> {
  const proxy = await connect(proxyArgs(), configured());
  const sizes: number[] = [];
  for (let calls = 1; calls <= 200_000; calls++) {
    await proxy.call(calls % 100 === 0 ? "add_note" : "get_note", `note ${calls}`);
    if (calls % 50_000 === 0)
      sizes.push(Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", String(proxy.pid)])) / 1024));
  }
  console.log(`Proxy memory after each 50,000 of 200,000 calls: ${sizes.join(", ")} MB`);
  await proxy.close();
}
