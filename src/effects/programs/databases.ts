import { setOf } from "../../text/words.ts";
import { isTestDatabase, wipesData } from "../data-loss.ts";
import { lineOf, type ShellWord, type SimpleCommand, UNKNOWN, valuesOf } from "../shell/command.ts";
import { DELETES_RESOURCE } from "./conventions.ts";
import { captured, type Invocation, type ProgramTable } from "./spec.ts";

const GRANTS = /\b(?:grant\s+\w|(?:create|alter)\s+(?:user|role)\b|config\s+set\b|(?:replica|slave)of\b)/i;
/** The server runs such a program, and no sandbox of the client's holds it. */
const RUNS_ON_SERVER = /\b(?:to|from)\s+program\b/i;
const ESCAPES = /\\!|^[ \t]*\.(?:shell|system|load)\b|\b(?:load_extension|writefile)\s*\(/im;
const HIDES_ITS_LOGIN = setOf("psql pgcli pg_dump pg_restore pg_isready mongosh mysql mysqldump mariadb redis-cli");
const NAMES_FILE = /\b(?:readfile|pg_read_file|load_file|read_text|read_csv)\s*\(\s*['"]([^'"]+)/gi;

/** The file that `\i`, `.read` or `source` runs. */
const fileReadBy = (word: ShellWord): ShellWord[] =>
  Array.from(word.value.matchAll(/(?:\\ir?|\.read|\bsource) ([^\s;]+)/g), ([, value = ""]) => ({ ...word, value }));

const listsEveryKey = ({ from }: ShellWord): boolean =>
  from.some(({ args }) => /^(?:.{0,500} )?(?:keys \*|--scan(?: --pattern \*)?)$/i.test(lineOf(args)));

function dropDatabase(call: Invocation): void {
  if (call.operands.length === 0 || !valuesOf(call.operands).every(isTestDatabase))
    call.record("wipes-database", "drops a database");
}

/** The server may be named by an option, a URL, a connection string or a variable. */
function connect(call: Invocation): void {
  const addresses = [...call.operands, ...call.words("-d --dbname -u --uri")];
  const variables = ["PGHOST", "MYSQL_HOST"].flatMap((name) => call.command.assignments.get(name) ?? []);
  const named = [...call.words("-h --host"), ...variables, ...captured(addresses, /^(?:\w+=\S* )*host=(\S+)/)];
  call.use("host", captured(addresses, /^([a-z+]+:\/\/[^/].*)/s));
  // A path is the folder of a socket on this machine.
  call.use("host", captured(named, /^([^/].*)/s));
}

function statements(call: Invocation): void {
  const { command } = call;
  call.record("obeys-input");
  const given = [...call.operands, ...call.options.map(({ value }) => value)];
  const named = [...call.words("-f --file -init"), ...command.args.flatMap(fileReadBy)];

  // Redis takes a statement as separate words.
  const deletesFound = /^(?:del|unlink)$/i.test(call.operands[0]?.value ?? "") && call.operands.some(listsEveryKey);
  for (const text of [...given.map(({ value }) => value), ...call.inputTexts(named)]) {
    // A database that is one file is judged as that file.
    const file = /^(?:sqlite|duckdb)/.test(command.name) && !/\battach\b|\.open\b/i.test(text) && call.operands[0];
    if (!wipesData(text) && !deletesFound) continue;
    if (!file) call.record("wipes-database");
    else if (file.value !== ":memory:") call.use("delete", file);
  }
  for (const word of [...command.args, ...(command.input ? [command.input] : [])]) {
    if (GRANTS.test(word.value)) call.record("admin");
    if (RUNS_ON_SERVER.test(word.value)) call.record("admin", "has the database server run a program");
    if (ESCAPES.test(word.value)) call.record("unreadable-code");
    for (const [, file = ""] of word.value.matchAll(NAMES_FILE)) call.use("read", { ...word, value: file });
  }
  connect(call);
}

/** Whether an argument is the address or the password that a client signs in with, and never shows. */
export function signsInToDatabase({ name, args }: SimpleCommand, index: number): boolean {
  const [before = "", word] = [args[index - 1]?.value, args[index]];
  if (!word || !HIDES_ITS_LOGIN.has(name)) return false;
  const isAddress = index === 0 || /^(?:-d|-u|--dbname|--uri)$/.test(before);
  if (word.value === UNKNOWN && isAddress) return word.variables.every((variable) => /_ur[il]$/i.test(variable));
  if (/^(?:-p|--password=)\0$/.test(word.value)) return /^(?:mysql|mariadb)/.test(name) && !/^-[eBN]*e$/.test(before);
  return name === "redis-cli" && before === "-a";
}

const TEXT = "-h --host -c --command -e --execute --eval -d --dbname -U -u --uri";

export const DATABASES: ProgramTable = {
  [`psql pgcli mysql mariadb mongo mongosh redis-cli valkey-cli cqlsh clickhouse-client clickhouse sqlcmd mycli usql
    cockroach snowsql cypher-shell turso`]: {
    matching: [DELETES_RESOURCE],
    options: { text: TEXT, guess: "-f --file", write: "-o --output" },
    // Each has a way to start a shell from a file of statements.
    selfContained: false,
    handler: statements,
  },
  "pg_dump pg_dumpall mysqldump mongodump": {
    options: { text: TEXT, write: "-f --file -r --out" },
    handler: statements,
  },
  "sqlite duckdb": {
    operands: ["write"],
    options: { text: "-cmd -separator", read: "-init" },
    selfContained: false,
    handler: (call): void => {
      call.use("read", call.operands.slice(0, 1));
      statements(call);
    },
  },
  dropdb: { options: { text: "-U -p --username --port", host: "-h --host" }, handler: dropDatabase },
  "createdb pg_isready": { options: { text: `${TEXT} -p -O -T` }, handler: connect },
  dropuser: { facts: ["destructive"], what: "drops a database's user" },
  pg_restore: {
    operands: ["read"],
    options: { text: "-d -U -p -j -F -n -t", host: "-h --host" },
    when: { "-c --clean": { facts: ["wipes-database"] } },
  },
  mongorestore: { operands: ["guess*"], when: { "--drop": { facts: ["wipes-database"] } } },
  pg_dropcluster: { facts: ["wipes-database"] },
  "etcdctl rabbitmqctl influx mc kafka-topics kafka-topics.sh": {
    operands: ["guess*"],
    selfContained: false,
    matching: [
      [
        /^(?:(?:force_)?reset|purge_queue|(?:bucket )?delete|rb|rm .{0,500}(?:-r|--recursive))\b|--delete\b|\bdel .{0,500}--(?:prefix|from-key)/,
        "wipes-database",
      ],
    ],
  },
  "mysqladmin mariadb-admin": {
    matching: [
      [/\bdrop\b/, "wipes-database"],
      [/\bshutdown\b/, "destructive", "stops the database"],
    ],
  },
};
