import { plainUrl } from "../effects/destinations/normal-form.ts";
import type { ToolProfile } from "../effects/tools/profile.ts";
import type { Destination } from "../kernel/operation.ts";
import { strangersCanRead } from "../knowledge/endpoints.ts";
import { type Json, type JsonObject, someString } from "../text/json.ts";

interface BrowserCall {
  readonly server: string;
  readonly profile: ToolProfile;
  readonly args: JsonObject;
}

const PAGE_LINE = /^- Page URL: (\S+)/gm;
const CURRENT_TAB_LINE = /^- \d+: \(current\) .*/gm;
const TAB_LINK = /\]\(([^\s()\]]+)/g;
const MOST_BROWSERS = 1000;
const MOST_PAGES = 16;

/** Every page that a result names as the open one. All of them count, since a page can forge such a line. */
function pagesIn(output: Json): string[] {
  const pages: string[] = [];
  someString(output, (text) => {
    for (const [, page = ""] of text.matchAll(PAGE_LINE)) pages.push(page);
    for (const [line] of text.matchAll(CURRENT_TAB_LINE))
      for (const [, page = ""] of line.matchAll(TAB_LINK)) pages.push(page);
    return pages.length > MOST_PAGES;
  });
  return pages;
}

/** A page's origin, or the page itself where one origin serves many owners or it has none. */
function originOf(page: string): string {
  const url = /^https?:/i.test(page) ? plainUrl(page) : undefined;
  if (!url) return page;
  return strangersCanRead(url.hostname, "send") ? url.origin + url.pathname : `${url.origin}/`;
}

/** Where each session's browser may be. It is kept in memory: after a restart the page is unknown, and an action on it asks. */
export class OpenPages {
  readonly #origins = new Map<string, readonly string[]>();

  of(session: string, server: string): Destination[] {
    return (this.#origins.get(`${session}\n${server}`) ?? []).map((value) => ({ kind: "url", value, field: "" }));
  }

  /**
   * Only a tool that always reports the page can replace what is known. Any other result adds to it, so that a
   * forged line, such as one in the page's console, can only add a condition.
   */
  note(session: string, { server, profile, args }: BrowserCall, output: Json, failed: boolean): void {
    const browser = `${session}\n${server}`;
    const kept = profile.browser === "reports-page" && !failed ? [] : this.#origins.get(browser);
    if (!kept) return;
    const target = args.get("url");
    const pages = [...pagesIn(output), ...(typeof target === "string" ? [plainUrl(target)?.href ?? target] : [])];
    const origins = new Set([...kept, ...pages.map(originOf)]);
    this.#origins.delete(browser);
    if (origins.size > 0 && Math.max(pages.length, origins.size) <= MOST_PAGES)
      this.#origins.set(browser, [...origins]);
    const [oldest] = this.#origins.keys();
    if (oldest !== undefined && this.#origins.size > MOST_BROWSERS) this.#origins.delete(oldest);
  }
}
