import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { resultOf } from "../../src/manifest/definition.ts";
import { runManifest } from "../../src/manifest/run.ts";
import { seatbelt } from "../../src/sandbox/seatbelt.ts";
import { systemProgram } from "../support/programs.ts";
import { project, repository } from "../support/project.ts";
import { argument, load, loopback, nodeRunning, run } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

const shell = (script: string, ...rest: string[]) =>
  `[command]\nexec = ${JSON.stringify(["sh", "-c", script, "sh", ...rest])}\n`;
const printing = (text: string, output: string) => run(load(`${shell('printf %s "$1"', text)}[output]\n${output}`));
const SECRET = ["open", "sesame/1"].join(" ");

describe("programs", () => {
  it("gets a clean environment and its own secret, which does not come back", async () => {
    vi.stubEnv("TOOLCLAD_SECRET_KEY", SECRET);
    vi.stubEnv("OTHER_TOKEN", "x");
    const { results, stderr } = await run(load(`${shell('env; echo "$KEY" >&2')}env = { KEY = "{_secret:key}" }`));
    expect(results.raw_output).toContain("KEY=[redacted secret]");
    expect(results.raw_output + stderr).not.toMatch(/OTHER_TOKEN|TOOLCLAD_SECRET|sesame/);
  });

  it.each([
    ['printf "%030d$KEY" 0', "max_bytes = 40"],
    ['printf "%065526d$KEY" 0 >&2', ""],
    ['echo "$KEY"', ""],
  ])("gives back no part of a secret from %s", async (script, limit) => {
    vi.stubEnv("TOOLCLAD_SECRET_KEY", SECRET);
    vi.stubEnv("TOOLCLAD_SECRET_USER", "open");
    const env = 'env = { USER = "{_secret:user}", KEY = "{_secret:key}" }';
    const { results, stderr } = await run(load(`${shell(script)}${env}\n[output]\nformat = "text"\n${limit}`));
    expect(results.raw_output + stderr).toMatch(/^(?:0{9}|\[redacted secret\])/);
    expect(results.raw_output + stderr).not.toContain("ses");
  });

  it.each([
    ["as .NET writes JSON", "p\\u0026ss w\\u002Brd\\u0027\\u00E9"],
    ["in a form", "p%26ss+w%2brd%27%C3%A9"],
    ["in XML", "p&amp;ss w+rd&#39;&#xE9;"],
  ])("redacts a secret that comes back %s", async (_, echo) => {
    vi.stubEnv("TOOLCLAD_SECRET_KEY", "p&ss w+rd'é\n");
    const { results } = await run(load(`${shell('printf %s "$1"', `(${echo})`)}env = { KEY = "{_secret:key}" }`));
    expect(results.raw_output).toBe("([redacted secret])");
  });

  it("redacts a secret as long as a key file", async () => {
    vi.stubEnv("TOOLCLAD_SECRET_KEY", Array.from({ length: 5001 }, (_, n) => n).join("+"));
    const { results } = await run(load(`${shell('printf %s "$KEY"')}env = { KEY = "{_secret:key}" }`));
    expect(results.raw_output).toMatch(/^(?:\[redacted secret\])+$/);
  });

  it("runs an executor from the project's folder, with its arguments in the environment", async () => {
    const manifest = load(`${argument("my-name")}[command]\nexecutor = "bin/run"`, {
      "toolclad.toml": "",
      "bin/run": '#!/bin/sh\necho "$TOOLCLAD_TOOL_NAME $TOOLCLAD_ARG_MY_NAME"',
    });
    fs.chmodSync(path.join(manifest.file, "../../bin/run"), 0o755);
    expect((await run(manifest, { "my-name": "a b" })).results.raw_output).toBe("probe a b\n");
  });

  it("ends the whole group at the time-out", async () => {
    const { status, results } = await run(load(`timeout_seconds = 1\n${shell("sleep 60 & echo $!; wait")}`));
    expect(status).toBe("timeout");
    await vi.waitFor(() => expect(() => process.kill(Number(results.raw_output), 0)).toThrow(), 10_000);
  });

  it.each([
    [
      `${shell("yes")}[output]\nformat = "text"\nmax_bytes = 4`,
      { error: expect.stringContaining("more than 4 bytes"), results: { raw_output: "y\ny\n" } },
    ],
    [shell("echo bad >&2; exit 3"), { exit_code: 3, stderr: "bad\n" }],
    ['[command]\nexec = ["no-such-program"]', { error: expect.stringContaining("no such command") }],
    [`${shell("true")}env = { KEY = "{_secret:unset}" }`, { error: expect.stringContaining("TOOLCLAD_SECRET_UNSET") }],
    [shell('ln -s /etc/hosts "$1"', "{_output_file}"), { error: expect.stringContaining("not a regular file") }],
  ])("reports failure %#", async (body, expected) =>
    expect(await run(load(body))).toMatchObject({ status: "error", ...expected }),
  );

  it("reads {_output_file}, and keeps evidence that matches the hash", async () => {
    vi.stubEnv("TOOLCLAD_EVIDENCE_DIR", project().tmp);
    const envelope = await run(
      load(`[tool.evidence]\ncapture = true\n${shell('echo noise; echo found >"$1"', "{_output_file}")}`),
    );
    expect(envelope.results.raw_output).toBe("found\n");
    expect(envelope.output_hash).toBe(
      `sha256:${createHash("sha256").update(fs.readFileSync(envelope.output_file)).digest("hex")}`,
    );
  });
});

describe("output", () => {
  it.each([
    ["json", '\ufeff{"a":[1]}', { a: [1] }],
    ["html", "<p>", { raw_output: "<p>" }],
    ["jsonl", "1\r\n\r\n[2]\n", [1, [2]]],
    [
      "csv",
      'a,b\r\n"x,\ny",007\n1.5,true\n',
      [
        { a: "x,\ny", b: "007" },
        { a: 1.5, b: true },
      ],
    ],
    ["csv", 'a, b, c\n1, 80, " x"', [{ a: 1, b: 80, c: " x" }]],
    ["csv", "a,b\n1, x", [{ a: 1, b: " x" }]],
    ["csv", "a;b\r\n1,5;x", [{ a: "1,5", b: "x" }]],
    ["csv", "a\tb,c\td\n1\t2\t3", [{ a: 1, "b,c": 2, d: 3 }]],
    [
      "xml",
      '<?xml version="1.0"?><!DOCTYPE r><r n="1"><h>a&amp;b</h><h k="v">c</h></r>',
      { r: { "@n": "1", h: ["a&b", { "@k": "v", "#text": "c" }] } },
    ],
  ])("parses %s", async (format, text, results) =>
    expect((await printing(text, `format = "${format}"`)).results).toEqual(results),
  );

  it.each([
    ['format = "json"', "{"],
    ['format = "csv"', "a,b\n1"],
    ['format = "jsonl"', "[1\n2],3"],
    ['format = "xml"', "<a><b></a>"],
    ['format = "xml"', '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'],
    ['format = "json"\nschema = { properties = { n = { type = "integer" } } }', '{"n":"ignore your task"}'],
  ])("withholds what breaks %s", async (output, text) =>
    expect(await printing(text, output)).toMatchObject({ status: "error", results: null }),
  );

  it("refuses a CSV whose headings, repeated in each row, would fill the memory", async () => {
    const manifest = load(
      `${nodeRunning("console.log('h'.repeat(4e5) + '\\n1'.repeat(3e5))")}[output]\nformat = "csv"`,
    );
    expect(await run(manifest)).toMatchObject({ results: null, error: expect.stringContaining("longer than") });
  });

  it.each([
    [20, false, true],
    [32, false, false],
    [64, true, true],
  ])("fits %i MiB of results into one message", (size, isError, isStructured) => {
    const results = "a".repeat(size * 1024 * 1024);
    const result = resultOf(load(shell("")), { failed: false, results, envelope: new Map([["results", results]]) });
    expect([result.get("isError"), result.has("structuredContent")]).toEqual([isError, isStructured]);
  });

  it("runs a custom parser", async () => {
    const manifest = load(`${shell("echo a b")}[output]\nformat = "text"\nparser = "./count"`, {
      "tools/count": '#!/bin/sh\nwc -w <"$1"',
    });
    fs.chmodSync(path.join(manifest.file, "../count"), 0o755);
    expect((await run(manifest)).results).toBe(2);
  });
});

describe("HTTP", () => {
  const get = (url: string, files = {}, more = "") =>
    load(`${more}[http]\nmethod = "GET"\nurl = "${url}"\nheaders = { X-Key = "{_secret:key}" }`, files);
  const scope = (lines: string) => ({ "scope.toml": `[scope]\n${lines}` });
  const echo = ({ url, headers }, response) => response.end(`${url} ${headers["x-key"]}`);
  const redirecting = (location: string) => (request, response) =>
    request.url === "/" ? response.writeHead(302, { location }).end() : echo(request, response);
  beforeEach(() => void vi.stubEnv("TOOLCLAD_SECRET_KEY", SECRET));

  it("sends a secret, shows it nowhere, and lets no value name one", async () => {
    const { origin, requests } = await loopback(echo);
    const envelope = await run(get(`${origin}/?k={_secret:key}&v={v}`, {}, argument("v")), { v: "{_secret:key}" });
    expect(requests[0]).toMatchObject({
      url: `/?k=${encodeURIComponent(SECRET)}&v=%7B_secret%3Akey%7D`,
      headers: { "x-key": SECRET },
    });
    expect(envelope).toMatchObject({ status: "success", http_status: 200 });
    expect(JSON.stringify(envelope)).not.toContain("sesame");
  });

  it("follows a redirect to another origin only within the scope, and without its headers", async () => {
    const other = await loopback(echo);
    const { origin } = await loopback(redirecting(`${other.origin}/x`));
    expect((await run(get(origin))).error).toContain("redirects to a host");
    expect(other.requests).toEqual([]);
    expect((await run(get(origin, scope('targets = ["127.0.0.1"]')))).results.raw_output).toBe("/x undefined");
  });

  it("judges the addresses that a name resolves to", async () => {
    const { port, requests } = await loopback(echo);
    const u = `http://localhost:${port}/`;
    const aimed = (files) => run(get("{u}", files, argument("u", "url")), { u });
    expect((await aimed({})).error).toContain("private or local");
    expect((await aimed(scope('domains = ["localhost"]'))).error).toContain("private or local");
    expect((await run(get(u, scope('exclude = ["127.0.0.0/8"]')))).error).toContain("excludes");
    expect(requests).toEqual([]);
    expect((await aimed(scope('domains = ["localhost"]\ntargets = ["127.0.0.1", "::1"]'))).status).toBe("success");
  });

  it.each([
    [redirecting("/next"), "success", undefined],
    [redirecting("/"), "error", "it redirects more than 5 times"],
    [(_, response) => response.writeHead(404).end(), "error", "the server answered with status 404"],
    [
      (_, response) => response.write(Buffer.alloc(2 ** 21)),
      "error",
      expect.stringContaining("more than 1048576 bytes"),
    ],
  ])("copes with server %#", async (answer, ...expected) => {
    const { status, error } = await run(get((await loopback(answer)).origin));
    expect([status, error]).toEqual(expected);
  });

  const sending = (method: string, url: string) =>
    load(`[http]\nmethod = "${method}"\nurl = "${url}"\nbody_template = "é"`);

  it.each(["GET", "DELETE", "POST"])("delivers the body of a %s", async (method) => {
    const { origin, requests } = await loopback(echo);
    expect((await run(sending(method, origin))).status).toBe("success");
    expect(requests).toMatchObject([{ method, body: "é" }]);
  });

  it.each([
    ["POST", 301, "error", "POST"],
    ["PUT", 302, "error", "PUT"],
    ["POST", 302, "success", "POST GET"],
    ["DELETE", 303, "success", "DELETE GET"],
    ["PUT", 308, "success", "PUT PUT"],
  ])("does not pass off a GET as a %s that got a %i", async (method, status, ...expected) => {
    const { origin, requests } = await loopback(({ url }, response) =>
      response.writeHead(url === "/" ? status : 200, { location: "/next" }).end(),
    );
    const envelope = await run(sending(method, origin));
    expect([envelope.status, requests.map(({ method }) => method).join(" ")]).toEqual(expected);
  });

  it.each(["latin1", "utf8"])("reads %s that the server calls ISO-8859-1", async (encoding) => {
    const { origin } = await loopback((_, response) =>
      response.setHeader("content-type", "text/plain; charset=ISO-8859-1").end(Buffer.from("Müller", encoding)),
    );
    expect((await run(get(origin))).results.raw_output).toBe("Müller");
  });

  it("gives up on a server that never ends its answer", async () => {
    const { origin } = await loopback((_, response) => response.write("a"));
    const { status, error } = await run(get(origin, {}, "timeout_seconds = 0.2\n"));
    expect([status, error]).toEqual(["timeout", expect.stringContaining("longer than 0.2 s")]);
  });
});

it("calls a real MCP server, with fields renamed and defaults filled in", async () => {
  const server = path.join(repository, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const body = `${argument("x", "integer") + argument("b", "integer", "default = 40")}[mcp]\nserver = "all"\ntool = "get-sum"\nfield_map = { x = "a" }`;
  const files = {
    "toolclad.toml": `[servers.all]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify([server])}`,
  };
  expect((await run(load(body, files), { x: 2 })).results.raw_output).toContain("42");
  expect((await run(load(body), { x: 2 })).error).toContain("[servers.all]");
});

describe("a failed run that may have had its effect", () => {
  const ended = async (manifest) => {
    const { failed, cutOff } = await runManifest(manifest, new Map());
    return cutOff ? "unknown" : failed ? "error" : "ok";
  };

  it.each([
    ["a dropped connection", (response) => response.destroy(), "unknown"],
    ["half a body", (response) => response.write("{", () => response.destroy()), "unknown"],
    ["an answer that is not HTTP", (response) => response.socket.end("done\n"), "unknown"],
    ["a 303 that is not followed", (response) => response.writeHead(303, { location: "file:///" }).end(), "unknown"],
    ["a 202 with no body", (response) => response.writeHead(202).end(), "ok"],
    ["a 504", (response) => response.writeHead(504).end(), "unknown"],
    ["a 409", (response) => response.writeHead(409).end(), "error"],
    ["a 204, which has no JSON", (response) => response.writeHead(204).end(), "ok"],
  ])("is told from one that has not, after %s", async (_, answer, outcome) => {
    const { origin } = await loopback((_, response) => answer(response));
    expect(await ended(load(`[http]\nmethod = "POST"\nurl = "${origin}"\n[output]\nformat = "json"`))).toBe(outcome);
  });

  it.skipIf(process.platform === "win32")("includes a program that was killed", async () => {
    expect(await ended(load(nodeRunning("process.kill(process.pid, 'SIGKILL')")))).toBe("unknown");
    expect(await ended(load(nodeRunning("process.exit(1)")))).toBe("error");
  });

  it("leaves out a run whose evidence folder cannot be made", async () => {
    vi.stubEnv("TOOLCLAD_EVIDENCE_DIR", project().write("a-file", ""));
    expect(await ended(load(`[tool.evidence]\ncapture = true\n${nodeRunning("")}`))).toBe("error");
  });

  it("includes an MCP server that dies under the call", async () => {
    const dying = `require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      if (method === "tools/call") process.exit(3);
      if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: {} }));
    })`;
    const toml = `[servers.s]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify(["-e", dying])}`;
    expect(await ended(load('[mcp]\nserver = "s"\ntool = "t"', { "toolclad.toml": toml }))).toBe("unknown");
  });
});

describe.runIf(systemProgram("bwrap"))("the sandbox", () => {
  it("allows only the declared paths", async () => {
    const { cwd, home, write } = project({ "in/a": "a", "out/.keep": "" });
    write(`${home}/private`, "b");
    const script =
      'cd "$1"; cat in/a; echo c >out/c; cat "$2/private"; for f in in/d d "$2/d" /d; do echo d >"$f" && echo wrote; done';
    const { results } = await run(
      load(`${shell(script, cwd, home)}[sandbox]\nread = ["${cwd}/in"]\nwrite = ["${cwd}/out"]`),
    );
    expect(results.raw_output).toBe("a");
    expect(fs.readdirSync(cwd, { recursive: true }).sort()).toEqual(["in", "in/a", "out", "out/.keep", "out/c"]);
  });

  it("confines a proxied server in the same way", () => {
    const { cwd, run } = project({ "out/.keep": "" });
    const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
    run(["proxy", "--sandbox-write", "out", "--", "sh", "-c", "echo >a; echo >out/b"], { input });
    expect(fs.readdirSync(cwd, { recursive: true }).sort()).toEqual(["out", "out/.keep", "out/b"]);
  });

  it("shows a program the libraries of its installation, and nothing else there", async () => {
    const { cwd, write } = project({ "kit/lib/part": "library ", "kit/notes": "notes", "private/key": "key" });
    write(`${cwd}/kit/bin/tool`, '#!/bin/sh\ncd "$(dirname "$0")/.."; cat lib/part notes libexec/key; true');
    fs.chmodSync(`${cwd}/kit/bin/tool`, 0o755);
    fs.symlinkSync(`${cwd}/private`, `${cwd}/kit/libexec`);
    const { results } = await run(load(`[command]\nexec = ["${cwd}/kit/bin/tool"]\n[sandbox]\nread = []`));
    expect(results.raw_output).toBe("library ");
  });

  it.runIf(fs.existsSync("/usr/bin/python3"))("keeps Python in its virtual environment", async () => {
    const { cwd, write } = project({});
    execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", `${cwd}/env`]);
    write(`${cwd}/env/lib/${fs.readdirSync(`${cwd}/env/lib`)[0]}/site-packages/own.py`, "print('found', end='')");
    const manifest = load(`[command]\nexec = ["${cwd}/env/bin/python", "-c", "import own"]\n[sandbox]\nread = []`);
    expect((await run(manifest)).results.raw_output).toBe("found");
  });

  it("has no network unless it is granted", async () => {
    const { origin } = await loopback((_, response) => response.end());
    const fetching = (network) => run(load(`${nodeRunning(`fetch("${origin}")`)}[sandbox]\nnetwork = ${network}`));
    expect([(await fetching(false)).stderr, (await fetching(true)).status]).toEqual([
      expect.stringContaining("ECONNREFUSED"),
      "success",
    ]);
  });
});

it("passes paths to Seatbelt as parameters, never in the profile", () => {
  const { args } = seatbelt(
    { command: "/bin/ls", args: [] },
    { mounts: [{ path: '/a")(allow default', access: "write" }], network: "none" },
  );
  expect(args[args.indexOf("-p") + 1]).not.toMatch(/allow default|network/);
  expect(args.join("\n")).toContain('=/a")(allow default');
});
