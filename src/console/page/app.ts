import type { SignInState, Waiting } from "../shapes.ts";
import { ApprovalsView } from "./approvals.ts";
import { button, fill, h, set, type View } from "./dom.ts";
import { historyView } from "./history.ts";
import { refusalsView } from "./refusals.ts";
import { get, keepTokens, notices, post, report, SignedOut } from "./server.ts";
import { signIn } from "./sign-in.ts";
import { toolsView } from "./tools.ts";

const POLL_MS = 1000;

const approvals = new ApprovalsView();
const badge = h("span.badge");
const status = set(h("span.status"), { role: "status" });
const main = set(h("main"), { tabIndex: -1 });
const pages = Object.entries<View>({
  Approvals: approvals,
  History: historyView(),
  Tools: toolsView(),
  Refusals: refusalsView(),
}).map(([title, view], index) => {
  const key = String(index + 1);
  const link = set(h("a", title, view === approvals && badge), {
    href: `#${title.toLowerCase()}`,
    title: `Key: ${key}`,
    ariaKeyShortcuts: key,
  });
  return { view, link, key };
});

function showPage(): void {
  const current = pages.find(({ link }) => link.hash === location.hash) ?? pages[0];
  for (const page of pages) page.link.ariaCurrent = page === current ? "page" : null;
  fill(main, current?.view.element);
  main.focus({ preventScroll: true });
  current?.view.refresh?.().catch(report);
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
  addEventListener("acted", () => wake());
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    try {
      const waiting = await get<Waiting>("waiting");
      await approvals.show(waiting);
      const { length } = waiting.questions;
      fill(badge, length > 0 && String(length));
      document.title = length > 0 ? `(${length}) Toolfence` : "Toolfence";
      showStatus();
    } catch (error) {
      if (error instanceof SignedOut) return location.reload();
      showStatus((error as Error).message);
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
  const brand = h("span.brand", set(h("img"), { src: "icon.svg", alt: "" }), "Toolfence");
  const who = h("span.who", viewer.tenant === "default" ? viewer.subject : `${viewer.subject} at ${viewer.tenant}`);
  const leave = button("quiet", "Sign out", () => signOut().catch(report));
  document.body.prepend(h("header.top", brand, h("nav", ...pages.map(({ link }) => link)), status, who, leave), main);
  addEventListener("signedout", () => document.querySelector("dialog") ?? signIn(login, true));
  addEventListener("hashchange", showPage);
  addEventListener("keydown", onKey);
  showPage();
  await watch();
}

document.body.append(notices);
start().catch(report);
