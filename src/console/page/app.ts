import type { SignInState, Waiting } from "../api-types.ts";
import { notices, report } from "./actions.ts";
import { approvalsView } from "./approvals.ts";
import { button, fill, h } from "./dom.ts";
import { historyView } from "./history.ts";
import { refusalsView } from "./refusals.ts";
import { get, keepTokens, post, SignedOut } from "./server.ts";
import { sessionsView } from "./sessions.ts";
import { signIn } from "./sign-in.ts";
import { toolsView } from "./tools.ts";
import type { View } from "./view.ts";

const POLL_MS = 1000;
/** Between automatic reloads, a view waits this many times as long as the last one took. */
const REST_FACTOR = 4;

const approvals = approvalsView();
const badge = h("span.badge");
const status = h("span.status", { role: "status" });
const main = h("main", { tabIndex: -1 });
const pages = Object.entries<View>({
  Sessions: sessionsView(),
  Approvals: approvals,
  History: historyView(),
  Tools: toolsView(),
  Refusals: refusalsView(),
}).map(([title, view], index) => {
  const key = String(index + 1);
  const properties = { href: `#${title.toLowerCase()}`, title: `Key: ${key}`, ariaKeyShortcuts: key };
  const link = h("a", properties, title, view === approvals && badge);
  return { view, link, key };
});

let view: View | undefined;
/** The ledger's version when the view last loaded by itself. */
let shownVersion: string | undefined;
let restsUntil = 0;
/** Why the view is not up to date, which the page must then not claim. */
let viewProblem: string | undefined;

const refresh = async (): Promise<void> => view?.refresh?.().catch(report);

async function keepFresh(version: string): Promise<void> {
  const started = performance.now();
  if (started < restsUntil) return;
  restsUntil = Number.POSITIVE_INFINITY;
  try {
    if (version !== shownVersion) await view?.refresh?.();
    shownVersion = version;
    viewProblem = undefined;
  } catch (error) {
    viewProblem = (error as Error).message;
  }
  restsUntil = performance.now() + REST_FACTOR * (performance.now() - started);
  await view?.poll?.().catch(() => {});
}

/** The address is a view's name and perhaps an argument, as in `#sessions/ID`. */
function showPage(): void {
  const [, name, argument = ""] = /^(#\w*)(?:\/(.*))?/.exec(location.hash) ?? [];
  const current = pages.find(({ link }) => link.hash === name) ?? pages[0];
  for (const page of pages) page.link.ariaCurrent = page === current ? "page" : null;
  if (view !== current?.view) {
    view = current?.view;
    fill(main, view?.element);
    main.focus({ preventScroll: true });
  }
  view?.open?.(argument);
  void refresh();
}

/** No key answers a question: typing that was meant for another window must not approve anything. */
function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).closest("input, select, dialog"))
    return;
  const search = event.key === "/" ? main.querySelector("input") : undefined;
  if (search) event.preventDefault();
  search?.focus();
  pages.find(({ key }) => key === event.key)?.link.click();
}

function showStatus(problem?: string): void {
  status.classList.toggle("bad", problem !== undefined);
  if (status.textContent !== (problem ?? "Live")) fill(status, problem ?? "Live");
}

async function watch(): Promise<void> {
  let wake = (): void => {};
  for (const name of ["acted", "hashchange"]) addEventListener(name, () => wake());
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    try {
      const waiting = await get<Waiting>("waiting");
      await approvals.show(waiting);
      const { length } = waiting.questions;
      fill(badge, length > 0 && String(length));
      document.title = length > 0 ? `(${length}) Toolfence` : "Toolfence";
      void keepFresh(waiting.version);
      showStatus(viewProblem);
    } catch (error) {
      if (error instanceof SignedOut && !document.querySelector("dialog")) return location.reload();
      showStatus(error instanceof SignedOut ? "Signed out" : (error as Error).message);
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, POLL_MS);
    });
  }
}

async function signOut(): Promise<void> {
  await post("logout", null);
  keepTokens(undefined);
  location.reload();
}

async function start(): Promise<void> {
  const { login, viewer } = await get<SignInState>("session");
  if (!viewer) return signIn(login, false).then(start);
  const brand = h("span.brand", h("img", { src: "icon.svg", alt: "" }), "Toolfence");
  const who = h(
    "span.who.meta",
    viewer.tenant === "default" ? viewer.subject : `${viewer.subject} at ${viewer.tenant}`,
  );
  const leave = button("quiet", "Sign out", () => signOut().catch(report));
  document.body.prepend(
    h("header.top", brand, h("nav", { ariaLabel: "Views" }, ...pages.map(({ link }) => link)), status, who, leave),
    main,
  );
  addEventListener("acted", () => void refresh());
  addEventListener("hashchange", showPage);
  addEventListener("keydown", onKey);
  showPage();
  await watch();
}

document.body.append(notices);
start().catch(report);
