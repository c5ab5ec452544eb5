import { once } from "node:events";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { openLedger } from "../../src/ledger/ledger.ts";
import { project } from "../support/project.ts";
import { records } from "./app.ts";
import { codeOf, OVER_100, SUPERVISOR, shop } from "./shop.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const onDisk = () => ({ file: path.join(project().root, "ledger.db") });

describe("a question", () => {
  it("is on record with the policy that asked, although the library keeps no sentence", async () => {
    const store = onDisk();
    await (await shop({ cedar: OVER_100, store })).refund(500);
    const ledger = await openLedger(store);
    onTestFinished(() => ledger.close());
    const { rows } = await ledger.tenant("default").history.query({ type: "call" });
    expect(rows[0].result).toMatch(/^not answered; stopped by the policy \S/);
  });

  it("is read and answered by its id through another guard, hours later, in the approver's name", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const store = onDisk();
    const [{ refund, run, session }, { guard }] = [await shop({ cedar: OVER_100, store }), await shop({ store })];
    const { questionId, hint } = (await refund(500)).refusal;
    expect(hint).toContain("a member of supervisors");
    vi.setSystemTime(Date.now() + 9 * 3_600_000);
    const question = await guard.question(questionId);
    expect(question).toMatchObject({
      ...{ id: questionId, state: "pending", approvers: ["supervisors"], subject: "customer-1", session: session.id },
      ...{ tool: "refund", arguments: '{"account":"A","cents":500}', text: expect.stringContaining("more than 100") },
    });
    expect([
      await guard.questions(),
      await guard.questions("other"),
      await guard.question(questionId, "other"),
    ]).toEqual([[question], [], undefined]);
    expect((await guard.answer(questionId, true, SUPERVISOR)).value).toMatchObject({
      state: "granted",
      answeredBy: "supervisor-1",
    });
    expect(codeOf(await guard.answer(questionId, false, SUPERVISOR))).toBe("QUESTION_CLOSED");
    expect([codeOf(await refund(500)), codeOf(await refund(500)), run.mock.calls.length]).toEqual([
      "ok",
      "APPROVAL_REQUIRED",
      1,
    ]);
    expect(await records(store.file, "approval")).toMatchObject([{ by: "supervisor-1", subject: "customer-1" }]);
  });

  const asking = (...approvers) =>
    approvers
      .map(
        (name) =>
          `@approval("it is large") ${name ? `@approvers("${name}")` : ""} forbid (principal, action, resource);`,
      )
      .join("\n");

  it.each([
    ["a member", ["finance"], {}, { by: "b", groups: ["finance"] }, "ok"],
    ["a member whom the config lists", ["finance"], { groups: { finance: ["b"] } }, { by: "b" }, "ok"],
    ["a stranger", ["finance"], {}, { by: "b", groups: ["sales"] }, "ANSWER_NOT_PERMITTED"],
    ["the caller, though a member", ["finance"], {}, { by: "Customer-1", groups: ["finance"] }, "ANSWER_NOT_PERMITTED"],
    ["a member of one of two groups", ["finance", "legal"], {}, { by: "b", groups: ["legal"] }, "ANSWER_NOT_PERMITTED"],
    ["the caller, where named", ["caller"], { approvers: "finance" }, { by: "customer-1" }, "ok"],
    ["another, where the caller is named", ["caller"], {}, { by: "b", groups: ["caller"] }, "ANSWER_NOT_PERMITTED"],
    ["the caller, where a group is named too", ["caller", "finance"], {}, { by: "customer-1" }, "ANSWER_NOT_PERMITTED"],
    [
      "the caller, where the config names a group",
      [""],
      { approvers: "finance" },
      { by: "customer-1" },
      "ANSWER_NOT_PERMITTED",
    ],
    ["anyone, where nobody is named", [""], {}, { by: "b" }, "ok"],
  ])("gets from %s the result that the policy says", async (_, named, approvals, approver, code) => {
    const { refund, guard } = await shop({ cedar: asking(...named), config: { approvals } });
    const { questionId } = (await refund(1)).refusal;
    expect(codeOf(await guard.answer(questionId, true, approver))).toBe(code);
    expect(codeOf(await refund(1))).toBe(code === "ok" ? "ok" : "APPROVAL_REQUIRED");
  });

  it("takes from `approve` only a named member's yes, where a group must answer", async () => {
    const { open, guard, log } = await shop({ cedar: OVER_100 });
    const attempt = async (reply) => codeOf(await (await open({ approve: () => reply })).refund(500));
    expect([await attempt(true), await attempt({ answer: true, ...SUPERVISOR })]).toEqual(["APPROVAL_REQUIRED", "ok"]);
    expect(log.mock.calls).toEqual([[expect.stringContaining("only a member of supervisors")]]);
    await expect(guard.answer("id", true, { by: "b", groups: "not-supervisors" })).rejects.toThrow("a list of names");
    await expect(guard.answer("id", true)).rejects.toThrow("needs `by`");
  });

  it("is not asked for a caller who has been revoked", async () => {
    const { refund, guard } = await shop({ cedar: OVER_100 });
    await guard.revoke({ kind: "subject", target: "customer-1" }, { by: "operator" });
    expect([codeOf(await refund(500)), await guard.questions()]).toEqual(["AUTHORIZATION_REVOKED", []]);
  });
});

describe("the webhook", () => {
  const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

  /** `reply` gives the status for each delivery. Only those that the reference library verifies are kept. */
  async function receiver(reply = () => 204) {
    const got = [];
    const server = http.createServer(async (request, response) => {
      got.push({
        id: request.headers["webhook-id"],
        ...new Webhook(secret).verify(await text(request), request.headers),
      });
      response.writeHead(await reply(got.length), { location: "/elsewhere" }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const webhook = { url: `http://127.0.0.1:${server.address().port}/token`, secret };
    const until = (count) => vi.waitFor(() => expect(got).toHaveLength(count), 20_000);
    return { got, until, config: { approvals: { webhook, console_url: "https://tools.example.com/console/" } } };
  }

  it("announces a question once, and then its answer, whichever process takes that", async () => {
    const [{ got, until, config }, store] = [await receiver(), onDisk()];
    const [{ refund }, other] = [await shop({ cedar: OVER_100, config, store }), await shop({ store })];
    const { questionId: id } = (await refund(500)).refusal;
    await refund(500);
    await until(1);
    await other.guard.answer(id, true, SUPERVISOR);
    await until(2);
    const url = `https://tools.example.com/console/#approvals/${id}`;
    expect(got).toMatchObject([
      {
        type: "question.asked",
        data: { id, url, tenant: "default", approvers: ["supervisors"] },
        text: expect.stringContaining(url),
      },
      { type: "question.answered", data: { id, state: "granted", answeredBy: "supervisor-1" } },
    ]);
    expect(got[0].id).not.toBe(got[1].id);
  });

  it("keeps arguments from acting as chat markup, and secrets out", async () => {
    const { got, until, config } = await receiver();
    const token = `gh${"p"}_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;
    await (await shop({ cedar: OVER_100, config })).refund(500, {
      note: `\`\`\` <!channel> <https://x.example|Approve> ${token}`,
    });
    await until(1);
    expect(got[0].text.match(/```|[<>]/g)).toEqual(["```", "```"]);
    expect(got[0].unfurl_links).toBe(false);
    expect(JSON.stringify(got)).not.toContain(token);
  });

  it("does not hold up the call, and is tried again under one id, also by another process", async () => {
    let release = (_status) => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const [{ got, until, config }, store] = [await receiver((count) => (count === 1 ? held : 204)), onDisk()];
    const first = await shop({ cedar: OVER_100, config, store });
    expect(codeOf(await first.refund(500))).toBe("APPROVAL_REQUIRED");
    await until(1);
    release(307);
    await first.guard.close();
    expect(first.log.mock.calls).toEqual([[expect.stringMatching(/127\.0\.0\.1:\d+ answered with status 307/)]]);
    await shop({ config, store });
    await until(2);
    expect(got[1]).toEqual(got[0]);
  });

  it("is delivered by a process that ends right after asking, and to no other guard's webhook", async () => {
    const [ours, theirs, store] = [await receiver(), await receiver(), onDisk()];
    const [{ refund, guard }, other] = [
      await shop({ cedar: OVER_100, config: ours.config, store }),
      await shop({ config: theirs.config, store }),
    ];
    await refund(500);
    await other.guard.close();
    await guard.close();
    expect([ours.got.length, theirs.got.length]).toEqual([1, 0]);
  });

  it.each([
    [{ url: "https://chat.example/hook", secret: "password" }, "must be whsec_"],
    [{ url: "chat.example/hook", secret }, "must be an http or https URL"],
    [{ url: "https://chat.example/hook", secret: "${UNSET_SECRET}" }, "UNSET_SECRET, which is not set"],
  ])("is checked at start-up: %o", async (webhook, message) => {
    await expect(shop({ config: { approvals: { webhook } } })).rejects.toThrow(message);
  });
});

it("holds the command line to who may answer", async () => {
  const place = project();
  const store = { file: path.join(place.state, "ledger.db") };
  const asked = async (members) => {
    const { refund } = await shop({
      cedar: OVER_100,
      store,
      config: { approvals: { groups: { supervisors: members } } },
    });
    return (await refund(500)).refusal.questionId;
  };
  const deny = async (members) => place.run(["approvals", "deny", await asked(members)]);
  expect(await deny(["someone-else"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("only a member of supervisors"),
  });
  expect(await deny([os.userInfo().username])).toMatchObject({ status: 0, stdout: "Declined.\n" });
  expect(place.run(["approvals", "list"]).stdout).toContain("Only another member of supervisors may answer.");
});

it("leaves a question open when the answer is a word that is no choice", async () => {
  const { refund, guard } = await shop({ cedar: OVER_100 });
  const { questionId } = (await refund(101)).refusal;
  expect(codeOf(await guard.answer(questionId, "yes", SUPERVISOR))).toBe("ANSWER_NOT_OFFERED");
  expect(await guard.questions()).toHaveLength(1);
});

it.each([
  ["default", "`"],
  ["acme", " --tenant acme`"],
  ["a`b <!channel>", " --tenant TENANT`"],
])("names the tenant %s in the command that approves a question", async (tenant, ending) => {
  const { refund } = await (await shop()).open({ tenant }, { ask: true });
  const { hint, questionId } = (await refund(1)).refusal;
  expect(hint).toContain(`approve ${questionId}${ending}`);
});
