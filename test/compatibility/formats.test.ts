import fs from "node:fs";
import path from "node:path";
import Database from "libsql";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { readBaseline } from "../../src/config/scan-formats.ts";
import { createGuard } from "../../src/doors/sdk/index.ts";
import { createVerifier, openStore } from "../../src/doors/sdk/verifier.ts";
import { readJournal } from "../../src/install/journal.ts";
import { signJws } from "../../src/kernel/jws.ts";
import { portableReader } from "../../src/kernel/portable.ts";
import { checkpointReader } from "../../src/ledger/audit/verify.ts";
import { KeyRing, readPublicKeys } from "../../src/ledger/keys.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { OAuthStore } from "../../src/mcp/http/oauth-store.ts";
import { readLock } from "../../src/registry/file.ts";
import { hasPostgres, query, startPostgres } from "../support/postgres.ts";
import { project } from "../support/project.ts";
import { CONVERSATION, HOST_FILES, mailer, PAYMENT, ROOT, SIGN_IN_URL } from "./samples.ts";

const versions = fs.readdirSync(import.meta.dirname).filter((name) => /^\d+$/.test(name));
const payloadOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());

/** A copy, since opening a file may migrate it. */
function sample(version: string) {
  const place = project();
  fs.cpSync(path.join(import.meta.dirname, version), place.root, { recursive: true });
  for (const name of ["HOME", "TOOLFENCE_HOME"]) vi.stubEnv(name, place.env[name]);
  onTestFinished(() => void vi.unstubAllEnvs().useRealTimers());
  const at = (name: string) => path.join(place.root, name);
  const read = (name: string) => fs.readFileSync(at(name), "utf8");
  const edit = (name: string, from: string | RegExp, to: string) => {
    fs.writeFileSync(at(name), read(name).replace(from, to));
    return at(name);
  };
  return { ...place, at, read, edit, keys: readPublicKeys(at("public-keys.json")) };
}

async function expectWhole(store, checkpoint) {
  vi.setSystemTime(Date.parse(checkpoint.time) + 1000);
  const ledger = await openLedger(store);
  onTestFinished(() => ledger.close());
  const { audit, pins, approvals } = ledger.tenant("default");
  expect(await audit.verify(checkpoint.heads)).toMatchObject({ records: 12, faults: [] });
  const { records } = await audit.query({ oldestFirst: true });
  expect(records.flatMap(({ type, verdict, tool }) => (type === "call" ? [`${verdict} ${tool}`] : []))).toEqual([
    "allow get_note",
    "deny get_note",
    "allow send_email",
    "ask send_email",
    "allow send_email",
  ]);
  const [{ key }] = await pins.servers("notes");
  expect((await pins.get(key)).tools).toMatchObject([
    {
      name: "get_note",
      accepted: { text: expect.stringContaining("Gives a note.") },
      pending: { text: expect.stringContaining("Gives any note.") },
    },
  ]);
  expect(await approvals.remembered()).toMatchObject([{ span: "always", by: "user-17" }]);

  // The prompt's vouch, the remembered answer, the taint and the revocation still decide calls.
  const guard = await createGuard({ store });
  onTestFinished(() => guard.close());
  const send = mailer(await guard.session({ ...CONVERSATION, prompt: "" }));
  expect(await send("boss@example.com")).toBe("sent");
  expect(await send("colleague@example.com")).toBe("sent");
  expect(await send("stranger@example.com")).toBe("APPROVAL_REQUIRED");
  expect(await mailer(await guard.session({ subject: "ci-bot", prompt: "" }))("a@example.com")).toMatch(/REVOKED/);
}

describe.each(versions)("files of version %s", (version) => {
  test("the SQLite ledger and its checkpoint", async () => {
    const { at, read, keys } = sample(version);
    await expectWhole({ file: at("state/ledger.db") }, checkpointReader(keys)(read("checkpoints.txt").trim()).value);
  });

  describe.runIf(hasPostgres)("on PostgreSQL", () => {
    let server: Awaited<ReturnType<typeof startPostgres>>;
    beforeAll(async () => {
      server = await startPostgres();
    });
    afterAll(() => server?.remove());

    test("the ledger and its checkpoint", async () => {
      const [{ read, keys }, url] = [sample(version), await server.database()];
      await query(url, read("postgres.sql"));
      await expectWhole({ url }, checkpointReader(keys)(read("postgres-checkpoints.txt").trim()).value);
    });
  });

  test("the lock and the saved tool list still match, and still show a change", () => {
    const { at, edit, run } = sample(version);
    const { entries } = readLock(at("project/toolfence.lock.json"));
    expect(entries.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["server", "tool", "skill"]));
    const drift = () => JSON.parse(run(["verify", "--format", "json"]).stdout).findings;
    expect(drift()).toEqual([]);
    edit("project/.toolfence/tools/notes.json", "a note", "any note");
    expect(drift()).toMatchObject([{ ruleId: "TW602" }]);
  });

  test("the baseline still accepts its finding", () => {
    const { run } = sample(version);
    const rules = (...flags: string[]) =>
      JSON.parse(run(["scan", "--format", "json", ...flags]).stdout).findings.map(({ ruleId }) => ruleId);
    expect(rules()).toContain("TW201");
    expect(rules("--baseline", "accepted.json")).not.toContain("TW201");
  });

  test("the config, with its policy and its signature", async () => {
    const { at, edit } = sample(version);
    vi.stubEnv("TOOLFENCE_ADMIN_CONFIG", at("admin/toolfence.toml"));
    expect(await loadConfig()).toMatchObject({
      preset: "strict",
      questionLifetimeMs: 120_000,
      policies: [{ name: at("admin/limits.cedar") }],
      ledger: { url: "postgres://toolfence@db.example.com/toolfence" },
      scope: {
        paths: expect.arrayContaining([at("admin")]),
        hosts: ["*.example.com"],
        fetch: ["docs.example.org"],
        names: ["acme/website"],
      },
      tools: {
        "mail/search": { fetch_only: true, trusted_output: ["/*/email"] },
        "bank/transfer": { max_calls: 3, args: { cents: { max_total: 200_000 } } },
      },
      settings: {
        scope: { extra_paths: ["../notes"] },
        scan: { rules: { TW601: "off" } },
        audit: { forward: { headers: { "x-team": "platform" } } },
        gateway: { auth: { tenant_claim: "org" }, upstreams: { mail: { groups: ["staff"] } } },
      },
    });
    edit("admin/limits.cedar", "pay", "read");
    await expect(loadConfig()).rejects.toThrow("is not what");
  });

  test("the key ring, and an authorization that its retired key signed", async () => {
    const { state, read, keys } = sample(version);
    const ring = new KeyRing(state);
    expect(ring.list().map(({ privateKey }) => privateKey !== undefined)).toEqual([false, true]);
    expect(ring.publicKeys()).toEqual(keys);
    const token = read("authorization.jws");
    vi.setSystemTime(payloadOf(token).binding.issuedAt + 1000);
    const store = await openStore({ file: path.join(state, "executor.db") });
    onTestFinished(() => store.close());
    const pay = () =>
      createVerifier({ keys, audience: "payments", store }).execute(token, PAYMENT, ({ cents }) => cents);
    expect(await pay()).toMatchObject({ ok: true, value: 90_000 });
    expect((await pay()).refusal.code).toBe("AUTHORIZATION_SPENT");
  });

  test("a sign-in", () => {
    const stored = new OAuthStore(sample(version).at("state/sign-ins"), SIGN_IN_URL).read();
    expect(stored).toMatchObject({ port: 7777, tokens: { access_token: "none" } });
  });

  test("what init wrote is undone byte for byte", () => {
    const { at, read, edit, run, root } = sample(version);
    const changed = Object.keys(JSON.parse(read("state/install.json")).files).map((file) => path.relative(ROOT, file));
    for (const name of [...changed, "state/install.json"]) edit(name, new RegExp(ROOT, "g"), root);
    for (const name of Object.keys(HOST_FILES)) expect(read(name)).toContain("toolfence");
    expect(run(["uninstall", "--yes"])).toMatchObject({ status: 0, stderr: "" });
    const left = changed.filter((name) => fs.existsSync(at(name)));
    expect(Object.fromEntries(left.map((name) => [name, read(name)]))).toEqual(HOST_FILES);
  });
});

describe("a later version is refused as such", () => {
  const LATER = /(newer|later) Toolfence|upgrade (it|Toolfence)/;
  const VERSION = /(?<="(?:version|format)": ?)1/;
  const only = (folder: string) => path.join(path.basename(folder), fs.readdirSync(folder)[0]);
  const resigned = (state: string, token: string) => {
    const { typ } = JSON.parse(Buffer.from(token.split(".")[0], "base64url").toString());
    return signJws(typ, JSON.stringify({ ...payloadOf(token), v: 99 }), new KeyRing(state).signingKey());
  };
  const refused = (result) => Promise.reject(new Error(result.refusal?.hint));

  test.each(
    Object.entries({
      ledger({ at }) {
        const database = new Database(at("state/ledger.db"));
        database.exec("INSERT INTO migrations VALUES (99)");
        database.close();
        return openLedger({ file: at("state/ledger.db") });
      },
      lock: ({ edit }) => readLock(edit("project/toolfence.lock.json", VERSION, "99")),
      baseline: ({ edit }) => readBaseline(edit("project/accepted.json", VERSION, "99")),
      config: ({ edit }) => loadConfig(edit("admin/toolfence.toml", "version = 1", "version = 99\nnovelty = true")),
      "config signature"({ at, edit }) {
        edit("admin/toolfence.toml.sig", "config-1", "config-99");
        vi.stubEnv("TOOLFENCE_ADMIN_CONFIG", at("admin/toolfence.toml"));
        return loadConfig();
      },
      key({ at, edit, state }) {
        edit(`state/${only(at("state/keys"))}`, VERSION, "99");
        return new KeyRing(state).list();
      },
      "sign-in"({ at, edit }) {
        edit(`state/${only(at("state/sign-ins"))}`, VERSION, "99");
        return new OAuthStore(at("state/sign-ins"), SIGN_IN_URL).read();
      },
      "record of init"({ edit, state }) {
        edit("state/install.json", VERSION, "99");
        return readJournal(state);
      },
      checkpoint: ({ keys, state, read }) => refused(checkpointReader(keys)(resigned(state, read("checkpoints.txt")))),
      authorization: ({ keys, state, read }) =>
        refused(portableReader(keys, "payments")(resigned(state, read("authorization.jws")))),
    }),
  )("%s", async (_, open) => {
    await expect(async () => open(sample("1"))).rejects.toThrow(LATER);
  });
});
