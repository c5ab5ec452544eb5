import { describe, expect, test } from "vitest";
import { DENIED, factsOf, MINUTE } from "../ledger/support.ts";
import { hasChromium, typeCode, useChromium } from "./chromium.ts";
import { ask, definition, laptop, SERVER } from "./support.ts";

const withhold = (pins, reasons) =>
  pins.withhold(
    "k",
    new Map(Object.entries(reasons).map(([name, reason]) => [name, { ...definition({ description: name }), reason }])),
  );
const accepted = async (pins) => (await pins.get("k")).tools.filter((tool) => tool.accepted).map(({ name }) => name);
const focused = (page) => page.evaluate(() => document.activeElement.localName);

describe.skipIf(!hasChromium)("the console, as a new user meets it", () => {
  const visit = useChromium();
  async function opened(place, view, options) {
    const { page } = await visit(`${place.url}#${view}`, options);
    await typeCode(page, place.codes);
    return page;
  }

  test("a double-click or a repeated Enter accepts one tool, and a hostile one needs a second yes", async () => {
    const place = await laptop();
    const { pins } = place;
    await pins.pinFirst(SERVER, []);
    const page = await opened(place, "tools");
    await page.getByText("0 pinned").waitFor();
    // They arrive while the page is open.
    await withhold(pins, { a: "it was added", b: "it was added", c: "it was added", d: "TW101, it gives orders" });
    const first = page.getByRole("button", { name: "Accept this", disabled: false }).first();
    await first.click();
    await page.getByText("1 pinned tool").waitFor();
    // The second click of a slow double-click, where the next tool's button now is.
    await first.hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await first.focus();
    expect(await accepted(pins)).toEqual(["a"]);
    await page.keyboard.press("Enter");
    await page.getByText("2 pinned tools").waitFor();
    expect(await focused(page)).toBe("article");
    await first.waitFor();
    await page.keyboard.press("Enter");

    expect(await page.locator(".flagged").innerText()).toMatch(/looks hostile.*it gives orders/s);
    const despite = page.getByRole("button", { name: "despite the warning" });
    await despite.click();
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect([await accepted(pins), await focused(page)]).toEqual([["a", "b"], "button"]);
    await despite.click();
    await page.getByRole("button", { name: "Accept it anyway" }).click();
    await expect.poll(() => accepted(pins)).toEqual(["a", "b", "d"]);
  });

  test("accepting never claims that a look-alike name will run", async () => {
    const place = await laptop();
    await place.pins.pinFirst(SERVER, [{ name: "send", accepted: definition({ description: "send" }) }]);
    await withhold(place.pins, { "r\u0435ad": "it was added", Send: "it was added" });
    const page = await opened(place, "tools");
    await page.getByText("mixes scripts").waitFor();
    expect(await page.getByRole("button", { name: "Accept" }).count()).toBe(1);
    await page.getByRole("button", { name: "Accept" }).click();
    await page.getByText("stays refused").waitFor();
  });

  test("a fast double-click on Approve answers once, reports no failure, and keeps the focus on the page", async () => {
    const place = await laptop();
    const ids = [await ask(place.ledger, place.tenant), await ask(place.ledger, place.tenant)];
    const page = await opened(place, `approvals/${ids[1]}`);
    await page.locator("article:focus", { hasText: ids[1] }).waitFor();
    const posts = [];
    page.on("request", (sent) => sent.method() === "POST" && posts.push(sent.url()));
    await page.getByRole("button", { name: "Approve once" }).first().dblclick();
    await page.getByText("Approved once").waitFor();
    await page.getByRole("article").nth(1).waitFor({ state: "detached" });
    expect([posts.length, await page.locator(".notice.bad").count(), await focused(page)]).toEqual([1, 0, "article"]);
    await page.getByRole("button", { name: "Decline" }).click();
    await page.getByText("No call is waiting").waitFor();
    expect(await focused(page)).toBe("main");
  });

  test("a question that the host shows has no buttons, and cannot be declined from here", async () => {
    const place = await laptop();
    const id = await ask(place.ledger, place.tenant, { inHost: true });
    const page = await opened(place, `approvals/${id}`);
    await page.getByText("The question in this link").waitFor();
    expect(await page.getByRole("article").count()).toBe(0);
    expect((await place.approvals.answer(id, "no", "me")).refusal.hint).toMatch(/answer it there/);
  });

  test("the last day is a whole day, and a code has its meaning and leads to its calls", async () => {
    const place = await laptop();
    for (const minutesAgo of [24 * 60 + 2, 24 * 60 - 2, 0]) {
      place.time.ahead = -minutesAgo * MINUTE;
      await place.spends.refused({ ...factsOf(place.issue()), message: "No paying." }, DENIED);
    }
    await place.spends.refused(factsOf(place.issue()), { ...DENIED, fence: "registry", code: "TOOL_UNKNOWN" });
    const page = await opened(place, "refusals");
    expect(await page.getByRole("row", { name: "TOOL_UNKNOWN" }).innerText()).toContain("No tool has this exact name");
    expect(await page.getByRole("row", { name: "POLICY_DENIED" }).locator("td").last().innerText()).toBe("2");
    await page.getByRole("link", { name: "POLICY_DENIED" }).click();
    await page.getByText("No paying.").first().waitFor();
    expect(await page.locator(".record").count()).toBe(2);
  });

  test("history follows the log, keeps what is unfolded, and is searched by the words on it", async () => {
    const place = await laptop();
    const ran = (id, command, outcome) =>
      place.spends.ranInHost({ id, call: { ...factsOf(place.issue()), command }, outcome });
    await ran("1", "npm test", "error");
    const page = await opened(place, "history");
    await page.getByText("npm test").click();
    await ran("2", "npm run lint", "ok");
    await page.getByText("npm run lint").waitFor();
    expect([await page.getByText("The stored record").isVisible(), await focused(page)]).toEqual([true, "summary"]);
    await page.getByLabel("Search").fill("NPM Failed");
    await page.getByText("npm run lint").waitFor({ state: "detached" });
    expect(await page.locator(".record").count()).toBe(1);
  });

  test("every empty view names a next step and explains its words", async () => {
    const page = await opened(await laptop(), "");
    for (const view of ["Sessions", "Approvals", "History", "Tools", "Refusals"]) {
      await page.getByRole("link", { name: view }).first().click();
      await page.getByRole("heading", { name: view }).waitFor();
      await page.locator(".empty:visible :is(a, code)").waitFor();
      await page.getByText("What the words on this page mean").click();
      expect(await page.locator(".glossary dd:visible").count()).toBeGreaterThan(1);
    }
  });

  test("no view overflows at 320 px", async () => {
    const place = await laptop();
    const long = "a-name-with-no-end".repeat(12);
    const destinations = [{ kind: "url", value: `https://${long}`, field: "/u", seenIn: long }];
    const call = { ...factsOf(place.issue()), command: long, project: `/${long}`, message: long, destinations };
    await place.spends.refused(call, { ...DENIED, fence: "authorization", code: "AUTHORIZATION_REVOKED" });
    await place.spends.ranInHost({ id: "1", call: { ...call, effects: ["send"] }, outcome: "ok" });
    await place.spends.noteActivity("1", { changed: [{ path: long, change: "added" }] });
    await place.approvals.answer(await ask(place.ledger, place.tenant, { remember: { always: "a" } }), "always", "me");
    await ask(place.ledger, place.tenant, { call, remember: { session: "s", always: "b" } });
    await place.pins.pinFirst({ ...SERVER, name: long }, []);
    await withhold(place.pins, { [long]: "TW101, it gives orders" });
    const page = await opened(place, "", { viewport: { width: 320, height: 640 } });
    for (const [key, landmark] of [".changes", ".question", ".record", ".withheld", ".chart"].entries()) {
      await page.keyboard.press(`${key + 1}`);
      await page.locator(landmark).first().waitFor();
      for (const summary of await page.locator(".call > summary").all()) await summary.click();
      expect([landmark, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([landmark, 320]);
    }
  });
});
