import { setOf } from "../../text/words.ts";
import type { Request } from "../facts.ts";
import { wipesData } from "../sql.ts";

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
