/** A condition that every row, or nearly every row, meets. */
const ALWAYS_TRUE = String.raw`\(?(?:true|1|(\w+|'_') ?= ?\1|[\w.]*id"? (?:is not null|>=? ?-?[01]|(?:<>|!=) ?-?[01])|[\w.]*id"?(?:>=?|<>|!=) ?-?[01]|[\w."]+ i?like '%')\)?`;
const EVERY_ROW = new RegExp(String.raw`\bwhere (?:.* or )?${ALWAYS_TRUE}(?: or .*| returning .*)? ?$`, "i");
const CHANGES_ROWS = /\b(?:delete from [\w"`[]|update [\w."`[\]]+(?: (?:as )?\w+)? set )/i;
const DROPS =
  /\b(?:drop (?:database|schema|table|keyspace|user|role|owned|collection)\b|truncate (?:table )?[\w"`[]|drop column\b|match ?\(\w+\) detach delete\b)/i;
/** MongoDB's shell, Redis, and the consoles of web frameworks. */
const WIPING_CALLS =
  /\bflush(?:_?all|db)\b|\bdropDatabase\b|\b(?:deleteMany|remove)\(\s*(?:\{\s*\}\s*)?\)|\.drop\(\)|\bdrop_all\(|\b[A-Z]\w*(?:\.all)?\.(?:delete|destroy)_all\b|\.all\(\)\.delete\(\)|(?:::|->)truncate\(\)/i;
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
