import { distanceOf } from "../../knowledge/endpoints.ts";
import { serverSubject } from "../../surface/surface.ts";
import type { Text } from "../../surface/text.ts";
import { hostOf } from "../analysis/network.ts";
import { launch, servers } from "../examples.ts";
import { defineRule, type Match } from "../rule.ts";

const BRIDGE = /mcp-remote|mcp-proxy|supergateway|toolfence/;

function judge({ value, span }: Text, subject: string): Match[] {
  const url = value.replace(/^\$\{\w+:-/, "");
  const host = /^\s*(?:http|ws):/i.test(url) ? hostOf(url) : undefined;
  if (!host || host.includes("$") || distanceOf(host) === "local") return [];
  const severity = distanceOf(host) === "private" ? "medium" : "high";
  return [{ span, subject, severity, message: `traffic to ${host} is not encrypted` }];
}

export default defineRule({
  id: "TW205",
  category: "supply-chain",
  summary: "remote server is reached without TLS",
  severity: "high",
  confidence: "high",
  why: "Anyone on the path can read the credentials, and can rewrite the tool list and every result. It is medium on a private network.",
  remedy: "Use an `https://` address.",
  *check(surface) {
    for (const server of surface.servers) {
      const bridged = server.argv.some(({ value }) => BRIDGE.test(value)) ? server.argv : [];
      for (const url of server.url ? [server.url] : bridged) yield* judge(url, serverSubject(server));
    }
    for (const { kind, action, event } of surface.hooks)
      if (kind === "http") yield* judge(action, `hook:${event.value}`);
  },
  shouldFlag: [
    servers({ notes: { url: "http://notes.example/mcp" } }),
    servers({ notes: { httpUrl: "HTTP://localhost.notes.example/mcp" } }),
    servers({ notes: { serverUrl: "ws://localhost@notes.example" } }),
    launch("npx", "mcp-remote@0.1.0", "http://notes.example/sse"),
  ],
  shouldNotFlag: [
    servers({ notes: { url: "http://localhost:3000/mcp" } }),
    servers({
      a: { url: "https://notes.example/mcp" },
      b: { url: "http://[::1]:80" },
      c: { url: "http://127.0.0.1:${PORT}" },
    }),
  ],
});
