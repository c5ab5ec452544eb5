import type { Invocation, ProgramTable } from "../commands/program-spec.ts";
import { valuesOf } from "../shell/arguments.ts";

export const DESTROYS_DATA =
  /\b(?:drop\s+(?:database|schema|table|keyspace|user|role|owned)|truncate\s+[\w"`]|delete\s+from\s+[\w."`]+\s*(?:;|$)|flush(?:all|db)\b|dropDatabase\b|deleteMany\(\s*\{\s*\}\s*\))|\.drop\(\)/i;
const GRANTS = /\b(?:grant\s+\w|(?:create|alter)\s+(?:user|role)\b|config\s+set\b)/i;
const ESCAPES = /\\!|^[ \t]*\.(?:shell|system|load)\b|\b(?:to|from)\s+program\b|\b(?:load_extension|writefile)\s*\(/im;
const NAMES_FILE = /\b(?:readfile|pg_read_file|load_file|read_text|read_csv)\s*\(\s*['"]([^'"]+)/gi;

function statements(call: Invocation): void {
  const { command, recorder } = call;
  recorder.mark("obeys-input");
  for (const word of [...command.args, ...(command.input ? [command.input] : [])]) {
    if (DESTROYS_DATA.test(word.value)) {
      // A database that is one file is judged as that file.
      const file =
        /^(?:sqlite|duckdb)/.test(command.name) && !/\battach\b|\.open\b/i.test(word.value) && call.operands[0];
      if (file) call.use("delete", file);
      else recorder.mark("wipes-database");
    }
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
  "psql pgcli mysql mariadb mongo mongosh redis-cli valkey-cli cqlsh clickhouse-client sqlcmd": {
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
  "dropdb dropuser": { marks: ["wipes-database"] },
  mysqladmin: { matching: [[/\b(?:drop|shutdown)\b/, "destructive"]] },
};
