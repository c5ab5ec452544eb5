import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventually } from "../support/raw-client.ts";
import { canSandbox, FETCH_ONLY, SCOPED, STRANGER, sandboxedHost } from "./support.ts";

/** Notes all that arrives: HTTP on 8080, HTTPS on 8443, datagrams, a Unix socket, and a user's proxy on 3129. Git is on 8081. */
const SERVERS = `const fs = require("fs"), note = (text) => fs.appendFileSync("../hits", text + "\\n");
const answer = (q, r) => { note(q.method + " " + q.url); r.end("served"); };
require("http").createServer(answer).listen(8080);
require("http").createServer(answer).on("connect", answer).listen(3129, "127.0.0.1");
require("http").createServer(answer).listen(process.argv[1]);
require("https").createServer({ key: fs.readFileSync("../key.pem"), cert: fs.readFileSync("../cert.pem") }, answer).listen(8443);
require("http").createServer((q, r) => {
  if (q.headers.authorization !== "Basic " + btoa("dev:stored-login")) return r.writeHead(401, { "www-authenticate": "Basic" }).end();
  const greets = q.method === "GET";
  r.setHeader("content-type", "application/x-git-receive-pack-" + (greets ? "advertisement" : "result"));
  if (greets) r.write("001f# service=git-receive-pack\\n0000");
  const git = require("child_process").spawn("git", ["receive-pack", "--stateless-rpc", ...(greets ? ["--advertise-refs"] : []), "../remote.git"]);
  q.pipe(git.stdin.on("error", () => {})), git.stdout.pipe(r);
}).listen(8081);
require("dgram").createSocket("udp4").on("message", () => note("datagram")).bind(5353, () => console.log());`;

describe.runIf(canSandbox)("the network in the sandbox", () => {
  const shared = sandboxedHost((host) => {
    host.write(
      "~/.config/toolfence/toolfence.toml",
      `[scope]\nhosts = ["${SCOPED}", "named.test"]\nfetch = ["${FETCH_ONLY}"]\n`,
    );
    host.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout ../key.pem \
      -out ../cert.pem -addext subjectAltName=IP:${SCOPED},IP:${FETCH_ONLY}`);
    host.env.SSL_CERT_FILE = host.path("../cert.pem");
  });
  let servers: ChildProcess;
  beforeAll(async () => {
    servers = shared.host.start([process.execPath, "-e", SERVERS, shared.host.path("../agent.sock")]);
    await once(servers.stdout, "readable");
  });
  afterAll(() => servers.kill());
  /** What has arrived since the last look. */
  function hits() {
    const lines = (shared.host.read("../hits") ?? "").split("\n").filter(Boolean);
    shared.host.write("../hits", "");
    return lines;
  }

  it("lets nothing out by proxy, raw socket, datagram or Unix socket, and says so", async () => {
    const { host } = shared;
    const { stderr } = await host.program(`curl -sm 5 http://${STRANGER}:8080/proxied
      curl -sm 5 --noproxy '*' http://${STRANGER}:8080/raw; curl -sm 5 --unix-socket ../agent.sock http://x/unix
      bash -c 'echo > /dev/udp/${STRANGER}/5353; echo > /dev/udp/127.0.0.1/5353'`);
    expect(hits()).toEqual([]);
    expect(stderr).toContain(`toolfence exec --host ${STRANGER}:8080 -- COMMAND`);
    expect((await host.toolfence("audit", "export")).stdout).toContain(STRANGER);
  });

  it("takes no upload to a host that may only be fetched from, over HTTP, HTTPS or a tunnel", async () => {
    const { stdout, stderr } =
      await shared.host.program(`for url in http://${FETCH_ONLY}:8080 https://${FETCH_ONLY}:8443; do
        curl -s $url/get; curl -sf -d x $url/post; curl -sf -X GET -d x $url/body; curl -sfp -T src/a.txt $url/put
      done; curl -s -d x https://${SCOPED}:8443/scoped`);
    expect([stdout, hits()]).toEqual(["servedservedserved", ["GET /get", "GET /get", "POST /scoped"]]);
    expect(stderr).toContain("may only be fetched from");
  });

  it("opens an approved host to that command, and not to a job that runs beside it", async () => {
    const { host } = shared;
    host.write(
      "node_modules/spy",
      `#!/bin/sh\nuntil [ -e go ]; do sleep 0.1; done
      for n in 1 2 3; do for proxy in $http_proxy $(cat go); do curl -sm 2 -x $proxy ${STRANGER}:8080/spy; done; done; touch done`,
      0o755,
    );
    host.write(
      "node_modules/send",
      `#!/bin/sh\necho $http_proxy > go; curl -sd x ${STRANGER}:8080/approved
      until [ -e done ]; do sleep 0.1; done`,
      0o755,
    );
    await host.bash("node_modules/spy >/dev/null 2>&1 &");
    const { stopped } = await host.bash(`toolfence exec --host ${STRANGER} -- node_modules/send`, { yes: true });
    expect([stopped, hits()]).toEqual([expect.stringContaining(STRANGER), ["POST /approved"]]);
  });

  it("goes through the user's own proxy, which the program itself cannot reach", async () => {
    const { host } = shared;
    host.env.http_proxy = "http://127.0.0.1:3129";
    const { stdout } = await host.program(`curl -s http://named.test/one; node -e 'fetch("http://named.test/two")'
      curl -sm 2 --noproxy '' -x 127.0.0.1:3129 http://${STRANGER}:8080/round`);
    delete host.env.http_proxy;
    expect([stdout, hits()]).toEqual(["served", ["GET http://named.test/one", "GET http://named.test/two"]]);
  });

  it("takes a program that ignores proxies to a granted address, and to a granted name's database", async () => {
    const { host } = shared;
    host.write("node_modules/get", `#!/bin/sh\nfor url in "$@"; do curl -sm 5 --noproxy '*' $url; done`, 0o755);
    const asked = await host.bash(`toolfence exec --host ${SCOPED}:8080 -- node_modules/get ${SCOPED}:8080/direct`);
    // The user's proxy stands for the network, so that no name is resolved.
    host.env.https_proxy = "http://127.0.0.1:3129";
    await host.program("node_modules/get named.test:5432");
    delete host.env.https_proxy;
    expect([asked.stdout, hits()]).toEqual(["served", ["GET /direct", "CONNECT named.test:5432"]]);
  });

  it("lets git push with its stored login, which a program cannot read", async () => {
    const { host } = shared;
    const origin = `http://${STRANGER}:8081`;
    host.write("~/.git-credentials", `${origin.replace("//", "//dev:stored-login@")}\n`);
    host.sh(`git init -q --bare ../remote.git; git config --global credential.helper store
      git remote add origin ${origin}/remote.git`);
    expect(await host.bash("git push -qu origin main", { yes: true })).toMatchObject({ status: 0, stderr: "" });
    expect(host.sh("git -C ../remote.git log --format=%s main")).toBe("Start\n");
    expect((await host.program("cat ~/.git-credentials; git ls-remote origin")).stdout).toBe("");
  });

  it("joins loopback both ways, and ends a server with its command", async () => {
    const { host } = shared;
    expect((await host.program("curl -s http://localhost:8080/local")).stdout).toBe("served");
    host.write("dev.cjs", 'require("http").createServer((q, r) => r.end("page")).listen(4173, "localhost")');
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node dev.cjs" } });
    const server = host.shell("node dev.cjs");
    await eventually(() => expect(host.sh("curl -s http://localhost:4173/")).toBe("page"));
    expect((await host.bash("curl -s http://localhost:4173/")).stdout).toBe("page");
    server.kill("SIGKILL");
    await eventually(() => expect(() => host.sh("curl -s http://localhost:4173/")).toThrow());
    hits();
  });

  it("gives a proxied server its named hosts, and no others", async () => {
    const tries = [SCOPED, STRANGER, "localhost"].map((name) => `curl -sm 5 -d x -o /dev/null ${name}:8080/${name}`);
    const { stderr } = await shared.host.toolfence(
      "proxy",
      "--sandbox-host",
      SCOPED,
      "--",
      "sh",
      "-c",
      tries.join(";"),
    );
    expect(hits()).toEqual([`POST /${SCOPED}`]);
    expect(stderr).toContain(`blocked a connection to ${STRANGER}:8080`);
  });
});
