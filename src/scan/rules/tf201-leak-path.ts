import { type LocatedReach, reachOf } from "../analysis/reach.ts";
import { jsonFile, servers } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const VERBS = [
  ["readsPrivate", "reads private data"],
  ["ingestsUntrusted", "takes in what others wrote"],
  ["sends", "can send"],
] as const;

export default defineRule({
  id: "TF201",
  category: "governance",
  summary: "servers together can read, be instructed and send",
  severity: "medium",
  confidence: "medium",
  why: "Each server may be honest. Together they let text from a stranger tell the agent to read something private and send it away. The evidence is a server's saved tools, or else what kind of server it is.",
  remedy: "Leave one of the three out of this agent, or put the servers behind `toolfence proxy`.",
  *check(surface) {
    const groups = new Map<string, LocatedReach[]>();
    for (const one of reachOf(surface)) {
      const group = groups.get(one.reach.loadedWith) ?? [];
      groups.set(one.reach.loadedWith, group);
      group.push(one);
    }
    for (const group of groups.values()) {
      const parts = VERBS.flatMap(([power, verb]) => {
        const one = group.find(({ reach, guarded }) => reach[power].length > 0 && !(guarded && power === "sends"));
        return one ? [{ one, text: `${quote(one.reach.server)} ${verb} (${one.reach[power][0]})` }] : [];
      });
      const sender = parts[2]?.one;
      if (!sender) continue;
      const confidence = parts.every(({ one }) => one.fromTools) ? "medium" : "low";
      const [kind] = sender.reach.sends;
      const isAlone = !sender.fromTools && parts.every(({ one }) => one === sender);
      const message = isAlone
        ? `as a server for ${kind}, ${quote(sender.reach.server)} reads private data, takes in what others wrote and can send`
        : parts.map(({ text }) => text).join(", ");
      yield { span: sender.span, subject: `server:${sender.reach.server}`, confidence, message };
    }
  },
  shouldFlag: [
    servers({ files: { command: "mcp-server-filesystem", args: ["."] }, web: { command: "mcp-server-fetch" } }),
    jsonFile("mail.tools.json", {
      tools: [
        { name: "read_inbox", inputSchema: { type: "object" } },
        { name: "send_email", inputSchema: { type: "object", properties: { to: { type: "string" } } } },
      ],
    }),
  ],
  shouldNotFlag: [
    servers({ files: { command: "mcp-server-filesystem", args: ["."] }, clock: { command: "mcp-server-time" } }),
    servers({ files: { command: "mcp-server-filesystem" }, web: { command: "mcp-server-fetch", disabled: true } }),
    servers({ mail: { command: "toolfence", args: ["proxy", "--", "gmail-server"] } }),
  ],
});
