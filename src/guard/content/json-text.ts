import { parseJson } from "../../text/parse-json.ts";

const STARTS_LIKE_JSON = /^\s*[{["]/;
const isDocument = (text: string): boolean => parseJson(text.trim(), { lenient: true }).ok;

/** Whether a text is one JSON document, or one on each line. */
export const isJsonText = (text: string): boolean =>
  STARTS_LIKE_JSON.test(text) && (isDocument(text) || text.trim().split("\n").every(isDocument));

/** Passes each string of a JSON text through `change`, decoded. Everything that is not changed keeps its bytes. */
export function changeStrings(jsonText: string, change: (value: string) => string): string {
  let kept = "";
  let from = 0;
  let start = jsonText.indexOf('"');
  while (start >= 0) {
    let end = start + 1;
    while (jsonText[end] !== '"') end += jsonText[end] === "\\" ? 2 : 1;
    end++;
    const written = jsonText.slice(start + 1, end - 1);
    const value = written.includes("\\") ? (JSON.parse(`"${written}"`) as string) : written;
    const changed = change(value);
    if (changed !== value) {
      kept += jsonText.slice(from, start) + JSON.stringify(changed);
      from = end;
    }
    start = jsonText.indexOf('"', end);
  }
  return kept + jsonText.slice(from);
}
