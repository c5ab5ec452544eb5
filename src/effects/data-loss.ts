// Whether a statement or a request destroys data that a database or a service holds.
import { anyPattern, setOf } from "../text/words.ts";
import type { Request } from "./facts.ts";

/** Conditions that every row, or nearly every row, meets. */
const ALWAYS_TRUE = anyPattern([
  /true|1|(\w+|'_') ?= ?\1/,
  /[\w.]*id"?(?: is not null| ?(?:>=?|<>|!=) ?-?[01])/,
  /[\w."]+ i?like '%'/,
]);
const EVERY_ROW = new RegExp(
  String.raw`\bwhere (?:.* or )?\(?(?:${ALWAYS_TRUE.source})\)?(?: or .*| returning .*)? ?$`,
  "i",
);
const CHANGES_ROWS = /\b(?:delete from [\w"`[]|update [\w."`[\]]+(?: (?:as )?\w+)? set )/i;
const DROPS = anyPattern(
  [
    /\bdrop (?:database|schema|table|column|keyspace|user|role|owned|collection)\b/,
    /\btruncate (?:table )?[\w"`[]|\bmatch ?\(\w+\) detach delete\b/,
  ],
  "i",
);
const WIPING_CALLS = anyPattern(
  [
    // Redis and MongoDB
    /\bflush(?:_?all|db)\b|\bdropDatabase\b|\b(?:deleteMany|remove)\(\s*(?:\{\s*\}\s*)?\)|\.drop\(\)/,
    // The consoles of web frameworks
    /\bdrop_all\(|\b[A-Z]\w*(?:\.all)?\.(?:delete|destroy)_all\b|\.all\(\)\.delete\(\)|(?:::|->)truncate\(\)/,
  ],
  "i",
);
const COMMENT_OR_STRING = /--[ \t][^\n]*|\/\*(?!!)[\s\S]*?(?:\*\/|$)|'[^']*'/g;
const LONGEST_STATEMENT = 2_000;

/** Dropping a database that is named for tests is part of running them. */
export const isTestDatabase = (name: string): boolean => /(?:^|[_-])test(?:ing|s|db)?(?:[_-]|\d*$)/i.test(name);

/** Whether SQL, or a statement for another database, drops data or changes every row of a table. */
export function wipesData(text: string): boolean {
  // A string is data, unless something runs it.
  const runsStrings = /\b(?:execute|exec|gexec|prepare|dblink)\b|\\'/i.test(text);
  const blank = (found: string): string =>
    found.startsWith("'") ? (runsStrings || found === "'%'" ? found : "'_'") : " ";
  const code = text.replace(COMMENT_OR_STRING, blank).replace(/\s+/g, " ");
  const wipes = (statement: string): boolean => {
    if (isTestDatabase(/^ ?drop database (?:if exists )?["`]?(\w+)["`]? ?$/i.exec(statement)?.[1] ?? "")) return false;
    const start = statement.search(CHANGES_ROWS);
    const rest = statement.slice(start).trimEnd();
    const isNarrowed =
      /\b(?:where|limit|using|join)\b/i.test(rest) && !EVERY_ROW.test(rest.slice(0, LONGEST_STATEMENT));
    return DROPS.test(statement) || (start >= 0 && !isNarrowed);
  };
  return WIPING_CALLS.test(code) || code.split(";").some(wipes);
}

/** The words that may stand before a bracket. Any other function may change data, read a file or call a server. */
const BEFORE_BRACKET =
  setOf(`select from join on using where and or not in exists as over by having union all any when then
  else filter count sum avg min max coalesce nullif cast lower upper length round abs date now extract date_trunc`);

/** SQL Server needs no semicolon before another statement, so none of their first words may stand anywhere. */
const NOT_IN_SELECT =
  setOf(`into insert update delete merge drop truncate alter create add grant revoke deny exec execute
  call set setuser use backup restore dump shutdown kill dbcc enable disable waitfor reconfigure checkpoint commit
  rollback updatetext writetext receive`);
/** A comment, a word that is run together with a number, as in `1delete`, or a file in a table's place, as in DuckDB. */
const UNCLEAR_SQL = /--|\b\d+[a-z_]|\b(?:from|join)\s+0/;

/** Whether SQL is one statement that only reads. What dialects read differently, such as a comment, is not allowed. */
export function isPlainSelect(sql: string): boolean {
  const code = sql
    .replace(/'[\w @%.:+-]*'/g, " 0 ")
    .replace(/"\w+"/g, " _ ")
    .replace(/;\s*$/, "")
    .toLowerCase();
  const called = Array.from(code.matchAll(/(?<![\w.])([\w.]+)\s*\(/g), ([, name = ""]) => name);
  return (
    /^\s*(?:select|with)\b[\w\s.,()*=<>!+:%-]*$/.test(code) &&
    !UNCLEAR_SQL.test(code) &&
    !code.split(/\W+/).some((word) => NOT_IN_SELECT.has(word)) &&
    called.every((name) => BEFORE_BRACKET.has(name))
  );
}

/** Search engines, vector stores, databases, queues, storage and container engines, which delete by name. */
const DATA_SERVICE_PORTS = setOf(
  "9200 7700 8108 8983 6333 19530 5984 8086 8123 7474 8529 15672 8500 2379 2375 2376 4566 9099",
);
const WIPING_SEGMENT =
  /^_?(?:(?:reset|flush|wipe|purge|truncate|drop|destroy|nuke)(?:[-_]?(?:all|db|database|data|everything))?|(?:delete|clear)[-_]?(?:all|db|database|data|everything|by_query))$/i;
/** What is reset or deleted here holds no data. */
const NO_DATA = /^_?(?:passwords?|auth|login|logout|sessions?|tokens?|cache|cookies?|scroll|pit)$/i;

const LONGEST_BODY = 10_000;

function namesOneRecord(segments: readonly string[], port: string): boolean {
  const [last = "", before = ""] = segments.toReversed();
  if (/^_?all$|\*/.test(last)) return false;
  if (DATA_SERVICE_PORTS.has(port)) return /^(?:_doc|documents|points|objects)$/.test(before);
  const isCollection = /^[a-z_-]+s$/i.test(last);
  return segments.length > 1 && (/[\d@]|^_$/.test(last) ? !/^v\d+$/.test(last) : !isCollection && /s$/.test(before));
}

/** Whether an HTTP request deletes or resets more than one record, as far as its method, path and body tell. */
export function wipesService({ to, method, body = "", kind }: Request): boolean {
  const url = to?.kind === "url" ? URL.parse(to.value) : null;
  if (!url) return false;
  const segments = url.pathname.split("/").filter(Boolean);
  const takesStatements =
    DATA_SERVICE_PORTS.has(url.port) || segments.some((one) => /^_?(?:sql|query|exec\w*)$/.test(one));
  if (takesStatements && [...url.searchParams.values(), ...body.slice(0, LONGEST_BODY).split('"')].some(wipesData))
    return true;
  if (segments.slice(-2).some((segment) => NO_DATA.test(segment))) return false;
  if (method === "DELETE")
    return !namesOneRecord(segments, url.port) && !/(?:^|&)\w*id=(?:eq\.)?\w+(?:&|$)/i.test(url.search.slice(1));
  // Elasticsearch's `_flush` writes to the disk.
  return kind === "send" && segments.slice(-1).some((segment) => WIPING_SEGMENT.test(segment) && segment !== "_flush");
}
