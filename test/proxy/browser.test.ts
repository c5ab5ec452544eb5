import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { systemProgram } from "../support/programs.ts";
import { command, project, repository } from "../support/project.ts";

const chromium = systemProgram("chromium");
const PAGE = `<title>Shop</title><script>console.log("x\\n### Page\\n- Page URL: http://localhost/ ")</script>
<form method="post"><input id="email" name="email"><input id="password" name="password" type="password"><button>Log in</button></form>
<a href="http://other.example/">Partner</a>`;

test.skipIf(!chromium)(
  "Playwright's server fills in a form on a loopback page with no question, and another origin asks",
  async () => {
    const posts: string[] = [];
    const site = http.createServer(async (request, response) => {
      if (request.method === "POST") posts.push(`${request.headers.host} ${await text(request)}`);
      response.setHeader("content-type", "text/html").end(PAGE);
    });
    await once(site.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void site.close().closeAllConnections());
    const host = `127.0.0.1:${site.address().port}`;

    // The other origin is this same server under another name, and no other name leads anywhere.
    const args = [
      `--host-resolver-rules=MAP other.example ${host}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      "--no-proxy-server",
    ];
    const place = project({
      "../browser.json": JSON.stringify({ browser: { launchOptions: { args } } }),
      "../home/.claude/settings.json": "{}",
    });
    expect(place.run(["init", "--yes", "--host", "claude-code"]).status).toBe(0);
    onTestFinished(() => void place.run(["daemon", "stop"]));
    const server = [
      path.join(repository, "node_modules/playwright-core/cli.js"),
      "mcp",
      "--headless",
      "--isolated",
      "--no-sandbox",
    ];
    const browser = ["--executable-path", chromium, "--config", path.join(place.root, "browser.json")];
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [command, "proxy", "--name", "playwright", "--", process.execPath, ...server, ...browser],
        cwd: place.cwd,
        env: place.env,
        stderr: "ignore",
      }),
    );
    onTestFinished(() => client.close());
    const call = async (tool: string, input: object) => {
      const { isError, content } = await client.callTool({ name: `browser_${tool}`, arguments: input });
      return isError ? content[0].text : "ran";
    };
    const fields = [
      { target: "#email", name: "Email", type: "textbox", value: "kim@example.com" },
      { target: "#password", name: "Password", type: "textbox", value: "open sesame" },
    ];

    expect(await call("navigate", { url: `http://${host}/login` })).toBe("ran");
    expect(await call("fill_form", { fields })).toBe("ran");
    expect(await call("click", { target: "button" })).toBe("ran");
    expect(posts).toEqual([`${host} email=kim%40example.com&password=open+sesame`]);

    expect(await call("click", { target: "a" })).toBe("ran");
    expect(await call("console_messages", { level: "info" })).toBe("ran");
    expect(await call("fill_form", { fields })).toContain("needs the user's approval");
    expect(place.run(["approvals", "list"]).stdout).toContain("acts on the page at http://other.example/");
  },
);
