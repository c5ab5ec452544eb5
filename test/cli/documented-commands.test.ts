import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text as textOf } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openClient } from "../../src/mcp/client.ts";
import { connectRemote } from "../../src/mcp/http/upstream.ts";
import { startFixture } from "../gateway/fixture/http.ts";
import { startIssuer } from "../gateway/issuer.ts";
import { hasPostgres } from "../support/postgres.ts";
import { systemProgram } from "../support/programs.ts";
import { repository } from "../support/project.ts";
import { eventually, rawClient } from "../support/raw-client.ts";
import { terminal } from "../support/terminal.ts";
import { pages } from "./pages.ts";
import { type Stage, stageFor } from "./stage.ts";
import { closedAfter, question, withStandIns } from "./stand-ins.ts";
import { invocationsIn } from "./support.ts";

/** Every other line of a shell block in the manual is run here. */
const NOT_RUN: [RegExp, string][] = [
  [/^npm start/, "it builds the project; tour.test.ts runs the tour"],
  [/^npm install -g /, "it changes the machine; `npm run test:package` installs into a temporary folder"],
  [/^npm install --prefix /, "it downloads other people's programs for a measurement"],
  [/npx tsx (bench|scripts)\//, "a measurement takes minutes, or needs those programs or outside data"],
];

const hasSandbox = systemProgram("bwrap") !== undefined;
const NEEDS: [RegExp, boolean][] = [
  [/--sandbox|toolfence exec/, hasSandbox],
  [/postgres:/, hasPostgres && hasSandbox],
  [/^openssl/, systemProgram("openssl") !== undefined],
];

function shell(line: string, { cwd, env }) {
  const child = spawn("sh", ["-c", line], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => void child.kill());
  return child;
}

async function onPipes(line: string, stage: Stage) {
  const child = shell(line, stage);
  const [stdout, stderr, [status]] = await Promise.all([
    textOf(child.stdout),
    textOf(child.stderr),
    once(child, "close"),
  ]);
  const hasFindings = /toolfence (scan|policy explain)/.test(line);
  expect(hasFindings ? [0, 1] : [0], `${line}\n${stdout}${stderr}`).toContain(status);
  return stdout;
}

/** Says yes to every question. A command that would go on for ever gets Ctrl-C once it has shown `done`. */
const atTerminal =
  (done: string, { endless = false } = {}) =>
  async (line: string, stage: Stage) => {
    const { screen, type, exited } = terminal(stage, invocationsIn(line)[0]);
    let [answered, status] = [0, undefined];
    void exited.then((code) => {
      status = code;
    });
    await eventually(() => {
      for (; answered < (screen().match(/\[y\/N\]|Run it\?/g) ?? []).length; answered++) type("y\r");
      expect(screen(), line).toContain(done);
      if (!endless) expect(status, `${line}\n${screen()}`).toBe(0);
    });
    if (endless) type("\u0003");
    await exited;
  };

async function watching(line: string, stage: Stage) {
  await question(stage);
  await atTerminal("Approved", { endless: true })(line, stage);
}

async function asServer(line: string, stage: Stage) {
  const client = rawClient(stage, invocationsIn(line)[0]);
  const listing = client.initialize().then(client.listed);
  expect(await Promise.race([listing, client.exited.then(client.stderr)]), line).toContainEqual(
    expect.stringMatching(/\w\w/),
  );
  expect(await client.close()).toBe(0);
}

async function asGateway(line: string, stage: Stage, { endpoint = "/mcp", headers = {} } = {}) {
  const child = shell(`exec env ${line}`, stage);
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await eventually(() => expect(log, line).toContain('"listening"'));
  const url = /"address":"([^"]+)"/.exec(log)[1] + endpoint;
  const client = await openClient(connectRemote({ url, headers, tokenFolder: stage.tmp }), () => {});
  expect(await client.listTools().finally(client.close)).not.toEqual([]);
  child.kill();
  expect((await once(child, "close"))[0]).toBe(0);
}

/** With the config that the same page shows. */
async function asTeamGateway(line: string, stage: Stage, page) {
  const grant = "urn:ietf:params:oauth:grant-type:token-exchange";
  const gateway = {
    client_id: "gateway",
    client_secret: "a",
    grant_types: [grant],
    redirect_uris: [],
    response_types: [],
  };
  const [issuer, issues] = [await closedAfter(startIssuer({ clients: [gateway] })), await closedAfter(startFixture())];
  const exchange = (context) => {
    context.body = { access_token: "exchanged", token_type: "Bearer", expires_in: 600 };
  };
  issuer.provider.registerGrantType(grant, exchange, ["subject_token", "audience"]);
  const config = page.code("toml")[0].replace("https://login.example.com", issuer.url);
  stage.write("gateway.toml", config.replace("https://issues.example.com/mcp", issues.url));
  stage.write("wiki/server.js", "");
  const headers = { Authorization: await issuer.bearer("bench", "https://tools.example.com") };
  await asGateway(`GATEWAY_SECRET=a WIKI_KEY=b ${line}`, stage, { endpoint: "/mcp/issues", headers });
}

/** The first that matches plays the line. */
const PLAYERS: [RegExp, (line: string, stage: Stage, page) => Promise<unknown>][] = [
  [/^node examples\//, (line, stage) => onPipes(line, { ...stage, cwd: repository })],
  [/gateway\.toml/, asTeamGateway],
  [/--listen/, (line, stage) => asGateway(line, stage)],
  [/toolfence (serve|proxy(?! --login))/, asServer],
  [/toolfence (init|uninstall|undo(?! --list))/, atTerminal("Done.")],
  [/toolfence console/, atTerminal("Sign in with the code", { endless: true })],
  [/approvals watch/, watching],
  [/approvals approve/, atTerminal("Approved")],
  [/pins accept/, atTerminal(": accepted")],
  [/pins forget/, atTerminal("Forgotten")],
  [/policy restore/, atTerminal("Restored")],
  [/audit reconcile/, atTerminal("Recorded")],
  [/--lift/, atTerminal("can run again")],
  [/./, onPipes],
];

const isRun = (line: string) =>
  !NOT_RUN.some(([pattern]) => pattern.test(line)) && NEEDS.every(([pattern, has]) => has || !pattern.test(line));

test.each(pages.filter(({ commands }) => commands.some(isRun)))(
  "the commands of $name work",
  async (page) => {
    const stage = await stageFor(page.commands.join("\n"));
    for (const written of page.commands.filter(isRun)) {
      if (/^cd [\w/-]+$/.test(written)) {
        stage.cwd = path.join(stage.cwd, written.slice(3));
        fs.mkdirSync(stage.cwd, { recursive: true });
        continue;
      }
      const line = await withStandIns(written, stage);
      const output = await PLAYERS.find(([pattern]) => pattern.test(line))[1](line, stage, page);
      if (page.outputs.has(written)) expect(output).toBe(page.outputs.get(written));
    }
  },
  180_000,
);

test.each(NOT_RUN)("the manual still shows %s, which is not run because %s", (pattern) =>
  expect(pages.flatMap(({ commands }) => commands)).toContainEqual(expect.stringMatching(pattern)),
);

test("the library's first example runs", async () => {
  const stage = await stageFor("");
  const [program] = pages.find(({ name }) => name === "docs/library.md").code("js");
  const place = { ...stage, cwd: repository, env: { ...stage.env, PROGRAM: program } };
  expect(await onPipes('node --input-type=module -e "$PROGRAM"', place)).toBe("sent to boss@example.com\n");
});
