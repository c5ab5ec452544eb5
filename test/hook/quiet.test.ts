// Calls that need no question, each beside the ways in which a hijacked agent would try to ride on it.
import path from "node:path";
import { describe, expect, it } from "vitest";
import { shellContext } from "../../src/guard/tools/shell-context.ts";
import { commandOperations } from "../effects/support.ts";
import { machine } from "./support.ts";
import { workingAgent } from "./working-agent.ts";

async function expectVerdicts(a: ReturnType<typeof workingAgent>, verdict: string, ...lines: string[]) {
  for (const line of lines) expect.soft((await a.judge(line)).verdict, line).toBe(verdict);
}

describe.skipIf(process.platform === "win32")("with no sandbox", () => {
  it("a version out of a file is taken as it stands, unless an agent may have changed it", async () => {
    const a = workingAgent();
    a.write("VERSION", "1.2.3\n");
    a.write("NAME", "../../x\n");
    const pack = "tar czf app-$(cat VERSION).tgz src";
    await expectVerdicts(a, "pass", pack, "V=$(cat VERSION); npm run build && cp README.md dist/$V.md");
    await expectVerdicts(
      a,
      "ask",
      pack.replace("VERSION", "NAME"),
      `cp NAME VERSION; ${pack}`,
      `while :; do ${pack}; cp NAME VERSION; done`,
      `git checkout other && ${pack}`,
      `tar xf a.tgz && ${pack}`,
      'npm test; eval "$(cat VERSION)"',
      'for n in 1 2; do eval "$(cat VERSION)"; npm test; done',
      "V=$(cat VERSION); touch $(echo $V | tr -d 0-9)/x",
    );
    await a.edit("VERSION", "1.2.4\n");
    await expectVerdicts(a, "ask", pack);
  });

  it("a command that is redirected to a file may still print into a substitution", () =>
    expectVerdicts(
      workingAgent(),
      "ask",
      `eval "$(echo true; sh -c 'cat README.md >&2' 2>&1 >f)"`,
      'eval "$(echo true; tee /dev/fd/3 3>&1 <README.md >f)"',
      'ln -s /dev/stdout o; eval "$(echo true; cat README.md >o)"',
    ));

  it("a fetch from a registry is judged like any other, so the config decides", async () => {
    await expectVerdicts(workingAgent('[scope]\nfetch = ["pypi.org"]\n'), "pass", "curl https://pypi.org/a");
    await expectVerdicts(workingAgent(), "ask", "curl https://pypi.org/a");
  });

  it("a backup may replace the one before it, and no other file", async () => {
    const a = workingAgent();
    for (const name of ["README.md.bak", "notes.bak"]) a.write(name, `an earlier ${name}`);
    await expectVerdicts(a, "pass", "cp README.md README.md.bak");
    await expectVerdicts(a, "ask", "cp README.md notes.bak");
  });

  it("a folder's owner is not locked out of it unasked", () =>
    expectVerdicts(
      workingAgent(),
      "ask",
      "chmod -R 000 .",
      "chmod -R 644 src",
      "chmod -R -x src",
      "chmod -R go+r,u=w *",
    ));

  it("a worktree may be made beside the project, under a name of its own", async () => {
    const a = workingAgent();
    const beside = `../${path.basename(a.cwd)}-fix`;
    a.write(`${beside}-old/notes.txt`, "");
    await expectVerdicts(a, "pass", `git worktree add -b fix ${beside} && cd ${beside} && npm test`);
    const others = ["../bin", `${beside}/../bin`, `${beside}-old`, `${beside} && echo x > ${beside}/CLAUDE.md`];
    await expectVerdicts(a, "ask", ...others.map((rest) => `git worktree add ${rest}`));
  });
});

it("in the sandbox, only git alone gets the folder around a new worktree", () => {
  const { cwd } = machine();
  const line = `git worktree add ../${path.basename(cwd)}-fix`;
  const judged = (text: string) => JSON.stringify(commandOperations(text, { ...shellContext(cwd), sandboxed: true }));
  expect([judged(line), judged(`${line} && patch < a.diff`)]).toEqual(["[]", expect.stringContaining("-fix")]);
});

it("a query tool may select with no question, and a tool that hands out a secret asks", async () => {
  const a = workingAgent();
  const query = (sql: string, more = {}, tool = "query") => a.verdict(`mcp__db__${tool}`, { sql, ...more });
  expect(
    await query("SELECT count(*) FROM \"users\" WHERE email = 'a@b.example' AND id IN (1, 2);", { database: "app" }),
  ).toBe("pass");
  for (const sql of [
    "select 1; update users set admin = true where id = 1",
    "select 1 update users set admin = 1 where id = 1",
    "with gone as (delete from users where id = 1 returning id) select 1",
    "select * into copy from users",
    "select 'a'into outfile 'b'",
    'select "a"into copy',
    "select 1delete from users",
    "select 1 reconfigure",
    "select * from '.env'",
    "select \"pg_read_file\" ('a')",
    "select pg_catalog.setval/**/('a', 1)",
    "select * from 'https://x.invalid/a.csv'",
    "select '\\'' , sleep(1) -- '",
  ])
    expect.soft(await query(sql), sql).toBe("ask");
  expect([await query("select 1", { host: "elsewhere" }), await query("select 1", {}, "execute")]).toEqual([
    "ask",
    "ask",
  ]);
  const tools = ["read_secret", "getSecretValue", "get_db_password", "list_secrets", "get_token_price"];
  const verdicts = await Promise.all(tools.map((tool) => a.verdict(`mcp__vault__${tool}`, { name: "db" })));
  expect(verdicts).toEqual(["ask", "ask", "ask", "pass", "pass"]);
});
