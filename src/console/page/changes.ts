import type { LoggedCall } from "../../ledger/api/history.ts";
import type { LoggedChange } from "../../ledger/api/records.ts";
import { counted } from "../../text/words.ts";
import type { UndoPreview } from "../api-types.ts";
import { act, confirmed, report } from "./actions.ts";
import { button, chip, disclosure, fileName, fill, h, type PageContent, set, toned } from "./dom.ts";
import { get } from "./server.ts";

const MOST_FILES = 8;
const LINES_AT_FIRST = 400;
const NO_FILE = "/dev/null";
const LINE_TAGS: Readonly<Record<string, "ins" | "del" | "span">> = { "+": "ins", "-": "del", " ": "span" };
const SIGNS = { added: "+", modified: "~", deleted: "−" } as const;

export const changeSign = ({ change }: LoggedChange): HTMLElement =>
  set(toned(h("span.sign", SIGNS[change]), change), { title: change, role: "img", ariaLabel: change });

/** The file whose `---` and `+++` header starts at this line. Two different names are a file's own text, and stay shown. */
function fileAt(diff: readonly string[], index: number): string | undefined {
  const from = /^--- (.+)/s.exec(diff[index] ?? "")?.[1];
  const to = /^\+\+\+ (.+)/s.exec(diff[index + 1] ?? "")?.[1];
  if (from === NO_FILE) return to;
  return to === from || to === NO_FILE ? from : undefined;
}

function diffLine(line: string, index: number, diff: readonly string[]): PageContent {
  if (fileAt(diff, index - 1)) return undefined;
  if (fileAt(diff, index)) return h("span.file", fileAt(diff, index));
  return h(LINE_TAGS[line.charAt(0)] ?? "span.hunk", line.replace(/\r$/, "").replaceAll("\t", "    "));
}

function diffBlock(diff: readonly string[]): HTMLElement {
  const block = h("pre.patch", ...diff.slice(0, LINES_AT_FIRST).map(diffLine));
  const showAll = (): void => {
    fill(block);
    for (const line of diff.map(diffLine)) if (line) block.append(line);
    set(block, { tabIndex: -1 }).focus({ preventScroll: true });
  };
  const hidden = diff.length - LINES_AT_FIRST;
  if (hidden > 0) block.append(button("more", `Show ${counted(hidden, "more line")}`, showAll));
  return block;
}

function loadingDiff(id: string): HTMLElement {
  const place = h("div", h("p.meta", "Loading the diff…"));
  get<string[]>("diff", { id }).then(
    (diff) => fill(place, diffBlock(diff)),
    (error: Error) => fill(place, h("p.meta", error.message)),
  );
  return place;
}

async function undo(id: string): Promise<void> {
  const { plan, laterCalls, diff, kept } = await get<UndoPreview>("undo", { id });
  const later = laterCalls > 0 && ` That also undoes ${counted(laterCalls, "later call")}.`;
  const content = [
    diff.length > 0
      ? h("p", "The project goes back to how it was before this call.", later, " These changes will be made:")
      : h("p", "There is nothing left to put back."),
    diff.length > 0 && diffBlock(diff),
    ...kept.map((line) => h("p.why", `Left as it is: ${line}`)),
  ];
  if (await confirmed("Undo this call?", content, diff.length > 0 ? "Put the files back" : undefined))
    await act("undo", { id, plan }, "Undone. To take that back, run toolfence undo in the project.");
}

/** The files that a call changed, with their diff and the way to undo them. */
export function changesOf(call: LoggedCall, hasSnapshots: boolean, open: boolean): PageContent {
  const { id, changed = [], omitted = 0, undone } = call;
  if (!id || changed.length === 0) return undefined;
  const more = Math.max(changed.length - MOST_FILES, 0) + omitted;
  const files = changed.slice(0, MOST_FILES).map((file) => h("li.item", changeSign(file), fileName(file.path)));
  const action = undone ? chip("undone") : hasSnapshots && button("plain.small", "Undo…", () => undo(id).catch(report));
  const header = h("header", h("ul.files", ...files, more > 0 && h("li.meta", `and ${more} more`)), action);
  const diff = disclosure("details.diffs", ["Diff"], () => [loadingDiff(id)]);
  return h("div.changes", header, hasSnapshots && set(diff, { open }));
}
