import { textsOfFiles, textsOnInput } from "../commands/input.ts";
import { valuesOf } from "../shell/arguments.ts";
import type { ShellWord } from "../shell/command.ts";
import { wipesData } from "../sql.ts";
import type { Invocation, ProgramTable } from "./spec.ts";

const GRANTS = /\b(?:grant\s+\w|(?:create|alter)\s+(?:user|role)\b|config\s+set\b)/i;
const ESCAPES = /\\!|^[ \t]*\.(?:shell|system|load)\b|\b(?:to|from)\s+program\b|\b(?:load_extension|writefile)\s*\(/im;
const NAMES_FILE = /\b(?:readfile|pg_read_file|load_file|read_text|read_csv)\s*\(\s*['"]([^'"]+)/gi;

/** The file that `\i`, `.read` or `source` runs. */
const fileReadBy = (word: ShellWord): ShellWord[] =>
  Array.from(word.value.matchAll(/(?:\\ir?|\.read|\bsource) ([^\s;]+)/g), ([, value = ""]) => ({ ...word, value }));

const listsEveryKey = ({ from }: ShellWord): boolean =>
  from.some(({ args }) =>
    /^(?:.{0,500} )?(?:keys \*|--scan(?: --pattern \*)?)$/i.test(args.map(({ value }) => value).join(" ")),
  );

/** Dropping a database that is named for tests is part of running them. */
function dropDatabase({ operands, recorder }: Invocation): void {
  const isForTests =
    operands.length > 0 && operands.every(({ value }) => /(?:^|[_-])test(?:ing|s|db)?(?:[_-]|\d*$)/i.test(value));
  if (!isForTests) recorder.mark("wipes-database", "drops a database");
}

function statements(call: Invocation): void {
  const { command, recorder } = call;
  recorder.mark("obeys-input");
  const given = [...call.operands, ...call.options.map(({ value }) => value)];
  const named = [...valuesOf(call, "-f", "--file", "-init"), ...command.args.flatMap(fileReadBy)];
  const stored = [...textsOfFiles(named, command.folder, recorder.context), ...textsOnInput(command, recorder.context)];
  // Redis takes a statement as separate words.
  const deletesFound = /^(?:del|unlink)$/i.test(call.operands[0]?.value ?? "") && call.operands.some(listsEveryKey);
  for (const text of [...given.map(({ value }) => value), ...stored]) {
    // A database that is one file is judged as that file.
    const file = /^(?:sqlite|duckdb)/.test(command.name) && !/\battach\b|\.open\b/i.test(text) && call.operands[0];
    if (!wipesData(text) && !deletesFound) continue;
    if (!file) recorder.mark("wipes-database");
    else if (file.value !== ":memory:") call.use("delete", file);
  }
  for (const word of [...command.args, ...(command.input ? [command.input] : [])]) {
    if (GRANTS.test(word.value)) recorder.mark("admin");
    if (ESCAPES.test(word.value)) recorder.mark("unreadable-code");
    for (const [, file = ""] of word.value.matchAll(NAMES_FILE)) call.use("read", { ...word, value: file });
  }
  for (const word of [...call.operands, ...valuesOf(call, "-d", "--dbname", "-u", "--uri")]) {
    if (/^[a-z+]+:\/\/[^/]/.test(word.value)) call.use("host", word);
  }
  for (const word of valuesOf(call, "-h", "--host")) if (!word.value.startsWith("/")) call.use("host", word);
}

const TEXT = "-h --host -c --command -e --execute --eval -d --dbname -U -u --uri";

export const DATABASES: ProgramTable = {
  "psql pgcli mysql mariadb mongo mongosh redis-cli valkey-cli cqlsh clickhouse-client clickhouse sqlcmd mycli usql cockroach snowsql cypher-shell turso":
    {
      options: { text: TEXT, guess: "-f --file", write: "-o --output" },
      // Each has a way to start a shell from a file of statements.
      selfContained: false,
      judge: statements,
    },
  "pg_dump pg_dumpall mysqldump mongodump": { options: { text: TEXT, write: "-f --file -r --out" }, judge: statements },
  "sqlite duckdb": {
    operands: ["write"],
    options: { text: "-cmd -separator", read: "-init" },
    selfContained: false,
    judge: (call): void => {
      for (const file of call.operands.slice(0, 1)) call.use("read", file);
      statements(call);
    },
  },
  dropdb: { options: { text: "-U -p --username --port", host: "-h --host" }, judge: dropDatabase },
  dropuser: { marks: ["destructive"], what: "drops a database's user" },
  pg_restore: {
    operands: ["read"],
    options: { text: "-d -U -p -j -F -n -t", host: "-h --host" },
    when: { "-c --clean": { marks: ["wipes-database"] } },
  },
  mongorestore: { operands: ["guess*"], when: { "--drop": { marks: ["wipes-database"] } } },
  pg_dropcluster: { marks: ["wipes-database"] },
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
