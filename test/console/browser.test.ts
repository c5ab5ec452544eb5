import { once } from "node:events";
import http from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gatewayConsole } from "../../src/console/gateway.ts";
import { DENIED, factsOf, PAY, setUp, sqliteStore } from "../ledger/support.ts";
import { startProvider } from "../support/oidc.ts";
import { hasChromium, typeCode, useChromium } from "./chromium.ts";
import { ask, definition, laptop, request, SERVER } from "./support.ts";

const HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>\u202e\u{e0041}';

describe.skipIf(!hasChromium)("in Chromium", () => {
  const visit = useChromium();

  test("a question arrives live and is answered by keyboard; a reload can read but not approve", async () => {
    const { url, codes, ledger, tenant, approvals } = await laptop();
    const { page, origins, errors } = await visit(`${url}#approvals`);
    await typeCode(page, codes);
    await page.getByText("No call is waiting").waitFor();
    const destinations = [{ kind: "account", value: "DE\u041089", field: "/to", seenIn: "mail/read_inbox" }];
    const id = await ask(ledger, tenant, {
      call: { destinations },
      display: '{"amount":12345678901234567890.10}',
      remember: { always: "a" },
    });
    await page.getByRole("button", { name: "Approve once", disabled: false }).waitFor();
    const shown = await page.getByRole("article").innerText();
    for (const part of ["DEU+041089", "First seen in the result of mail/read_inbox", "12345678901234567890.10"])
      expect(shown).toContain(part);
    expect(shown).not.toContain("For this session");
    for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("button", { name: "Revoke" }).waitFor();
    expect(await approvals.remembered()).toMatchObject([{ id, span: "always", by: "me" }]);

    await page.reload();
    await page.getByRole("button", { name: "Revoke" }).click();
    await page.getByText("Sign in again").waitFor();
    expect(await approvals.remembered()).toHaveLength(1);
    await page.keyboard.press("Escape");
    await page.getByText("Nothing was done").waitFor();
    await page.getByRole("button", { name: "Revoke" }).click();
    await typeCode(page, codes);
    await page.getByText("Revoked.").waitFor();
    await expect.poll(() => approvals.remembered()).toEqual([]);
    expect([[...origins], errors, await page.context().cookies()]).toEqual([[new URL(url).origin], [], []]);
  });

  test("every view shows a tool's text as text", async () => {
    const { url, codes, ledger, tenant, spends, pins, issue, sql } = await laptop(sqliteStore());
    const call = {
      tool: HOSTILE,
      subject: HOSTILE,
      destinations: [{ kind: "url", value: HOSTILE, field: "/u", seenIn: HOSTILE }],
    };
    const display = JSON.stringify({
      [HOSTILE]: `${HOSTILE}${"\n".repeat(500)}below`,
      long: `${"x".repeat(5000)}the end`,
    });
    await ask(ledger, tenant, { call, reasons: [HOSTILE], display });
    await spends.refused({ ...factsOf(issue()), ...call }, DENIED);
    await pins.pinFirst({ ...SERVER, name: HOSTILE }, [
      { name: HOSTILE, accepted: definition({ description: "Sends mail" }) },
    ]);
    await pins.withhold(
      "k",
      new Map([[HOSTILE, { ...definition({ description: `Sends mail ${HOSTILE}` }), reason: HOSTILE }]]),
    );
    const { page, errors } = await visit(url);
    await typeCode(page, codes);
    const isInert = async (landmark) => {
      await page.getByText(landmark).first().waitFor();
      const text = await page.locator("main").innerText();
      expect([
        text.includes("<img src=x"),
        /[\u202e\u{e0041}]/u.test(text),
        await page.locator("main :is(img, script)").count(),
      ]).toEqual([true, false, 0]);
    };
    await page.locator(".timeline summary").click();
    await isInert("The stored record");
    await page.keyboard.press("2");
    await page
      .getByRole("button", { name: /more characters/ })
      .first()
      .click();
    await isInert("the end");
    expect(await page.locator(".arguments dd").first().innerText()).toContain("500 blanksbelow");

    await page.keyboard.press("3");
    await page.getByText("policy: POLICY_DENIED").click();
    await isInert("Chain whole");
    expect(await page.locator("select").evaluateAll((all) => all.map(({ value }) => value))).toEqual(["", "", ""]);
    await page.keyboard.press("/");
    await page.keyboard.type("withheld");
    await expect.poll(() => page.locator(".record").count(), { timeout: 10_000 }).toBe(1);
    await sql("DELETE FROM records WHERE seq = 2");
    await page.getByText("Chain broken").waitFor();
    await page.getByRole("button", { name: "Check again" }).click();

    await page.keyboard.press("4");
    await isInert("Withheld:");
    expect(await page.locator("ins").allInnerTexts()).toEqual(
      expect.arrayContaining([expect.stringContaining("<img")]),
    );
    await page.keyboard.press("5");
    await page.getByRole("img", { name: /policy 1$/ }).waitFor();
    expect(errors).toEqual([]);
  });

  /** Two gateways on one ledger, behind a balancer that alternates between them. */
  async function team() {
    const first = await setUp(sqliteStore());
    const second = await first.open();
    const balancer = http.createServer();
    await once(balancer.listen(0, "127.0.0.1"), "listening");
    // Another site than the provider's, so that the cookies' SameSite rules apply.
    const url = `http://localhost:${balancer.address().port}/console`;
    const { tenant } = first;
    const accounts = {
      boss: { groups: ["approvers"], tenant },
      treasurer: { groups: ["approvers", "finance"], tenant },
      clerk: { groups: ["staff"], tenant },
      rival: { groups: ["approvers"], tenant: "other" },
    };
    const [clientId, clientSecret] = ["console", crypto.randomUUID()];
    const { issuer, close } = await startProvider({
      accounts,
      clients: [{ client_id: clientId, client_secret: clientSecret, redirect_uris: [`${url}/callback`] }],
    });
    vi.stubEnv("CONSOLE_SECRET", clientSecret);
    const options = {
      url,
      auth: { issuer, tenant_claim: "tenant" },
      table: { client_id: clientId, client_secret_env: "CONSOLE_SECRET", approver_role: "approvers" },
      approverGroups: () => ["finance"],
      log: () => {},
    };
    const handlers = [first, second].map(({ ledger }) => gatewayConsole({ ledger, ...options }));
    balancer.on("request", (sent, response) => handlers.reverse()[0](sent, response));
    onTestFinished(() => {
      close();
      balancer.close().closeAllConnections();
    });
    async function signIn(name) {
      const { page } = await visit(url);
      await page.getByRole("link", { name: "Sign in" }).click();
      await page.locator("input[name=name]").fill(name);
      await page.keyboard.press("Enter");
      return page;
    }
    const statusWith = async (cookie) =>
      (await request(`${url}/api/waiting`, { family: 4, headers: { cookie } })).status;
    return { first, second, tenant, url, signIn, statusWith };
  }

  test("an approval asked on one gateway and granted in the browser is spent once on another", async () => {
    const { first, second, tenant, signIn, statusWith } = await team();
    const id = await ask(first.ledger, tenant);
    const page = await signIn("boss");
    await page.getByRole("link", { name: "Approvals" }).click();
    await page.getByRole("button", { name: "Approve once" }).click();
    await page.getByText("No call is waiting").waitFor();
    const approved = () => second.issue({ evaluation: { verdict: "ask" }, approval: { id } });
    expect([await second.spend(approved(), PAY), await first.spend(approved(), PAY)]).toEqual(["ok", "APPROVAL_SPENT"]);
    expect(await first.records({ type: "approval" })).toMatchObject([{ by: "boss" }]);

    const { name, value, ...cookie } = (await page.context().cookies()).find(({ name }) =>
      name.startsWith("toolfence"),
    );
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Strict" });
    const [header, payload, signature] = value.split(".");
    const moved = Buffer.from(Buffer.from(payload, "base64url").toString().replace(tenant, "other")).toString(
      "base64url",
    );
    expect([await statusWith(`${name}=${value}`), await statusWith(`${name}=${header}.${moved}.${signature}`)]).toEqual(
      [200, 401],
    );
    await first.revocations.revoke({ kind: "subject", target: "boss" }, "admin");
    expect(await statusWith(`${name}=${value}`)).toBe(401);
  });

  test("a question for a group takes its answer only from a member", async () => {
    const { first, tenant, signIn, url } = await team();
    const id = await ask(first.ledger, tenant, {
      approvers: { kind: "groups", groups: [{ name: "finance", members: [] }] },
    });
    const boss = await signIn("boss");
    await boss.getByRole("link", { name: "Approvals" }).click();
    await boss.getByText("only a member of finance may answer").waitFor();
    const sent = { headers: { origin: new URL(url).origin }, data: { id, answer: "once" } };
    expect((await boss.request.post(`${url}/api/answer`, sent)).status()).toBe(409);
    const treasurer = await signIn("treasurer");
    await treasurer.getByRole("link", { name: "Approvals" }).click();
    await treasurer.getByRole("button", { name: "Approve once" }).click();
    await treasurer.getByText("No call is waiting").waitFor();
    expect(await first.records({ type: "approval" })).toMatchObject([{ by: "treasurer" }]);
  });

  test("only an approver signs in, sees only their tenant, and cannot be given someone else's login", async () => {
    const { first, tenant, url, signIn, statusWith } = await team();
    await ask(first.ledger, tenant);
    await (await signIn("clerk")).getByText("does not have the approver role").waitFor();
    const rival = await signIn("rival");
    await rival.getByRole("link", { name: "Approvals" }).click();
    await rival.getByText("No call is waiting").waitFor();
    expect(await rival.getByRole("article").count()).toBe(0);
    await rival.getByRole("button", { name: "Sign out" }).click();
    await rival.getByRole("link", { name: "Sign in" }).waitFor();

    const begin = async () => {
      const { headers } = await request(`${url}/login`, { family: 4 });
      return { cookie: headers["set-cookie"][0].split(";")[0], location: headers.location };
    };
    const [victim, attacker] = [await begin(), await begin()];
    expect(await statusWith(victim.cookie.replace("attempt", "session"))).toBe(401);
    const [callback] = await Promise.all([rival.waitForRequest(/\/callback\?/), rival.goto(attacker.location)]);
    const finish = async ({ cookie }) =>
      (await request(callback.url(), { family: 4, headers: { cookie } })).headers.location;
    expect([await finish(victim), await finish(attacker)]).toEqual([`${url}/#failed`, `${url}/`]);
  });
});
