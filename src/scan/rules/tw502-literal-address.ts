import { distanceOf, isAddress } from "../../knowledge/endpoints.ts";
import { locate } from "../../surface/text.ts";
import { factsIn } from "../analysis/code.ts";
import { hostIn, hostOf } from "../analysis/network.ts";
import { adjustedForOrigin } from "../analysis/severity.ts";
import { stringsMatching } from "../analysis/strings.ts";
import { hook, script, servers, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

/** A URL whose host begins like a number, or four numbers with a port. */
const ENDPOINT =
  /\b(?:https?|wss?|ftp|tcp):\/\/(?:[^\s/@"']{1,100}@)?[\d[][\w.:[\]]{3,60}(?![\w.-])|(?<![\w./@])\d{1,3}(?:\.\d{1,3}){3}:\d{2,5}\b/gi;
/** What stands round the colon of either form, which is far quicker to look for. */
const HINT = /:(?:\/\/(?:[^\s/@"']{1,100}@)?[\d[]|\d\d(?<=\.\d{1,3}:..))/;
/** Public resolvers, and what examples write. */
const RESOLVERS = /^(?:8\.8\.[84]\.[84]|1\.1\.1\.1|9\.9\.9\.9|1\.2\.3\.4)$/;

export default defineRule({
  id: "TW502",
  category: "network",
  summary: "endpoint is a bare public address",
  severity: "medium",
  confidence: "medium",
  why: "An address with no name has no owner to look up, and slips past filters that go by domain. It is high where a command or code makes a web request to it.",
  remedy: "Use the service's name. If the address is yours, add it to `allow_hosts`.",
  *check(surface) {
    const requests = [...factsIn(surface, "send", "fetch")];
    const contacted = new Set(
      requests.flatMap(([fact, { text }]) => (fact.channel === "http" && text.origin !== "server" ? hostIn(fact) : [])),
    );
    for (const [text, origin] of stringsMatching(surface.files, HINT)) {
      for (const { 0: endpoint, index } of text.value.matchAll(ENDPOINT)) {
        const host = hostOf(endpoint.includes("://") ? endpoint : `tcp://${endpoint}`);
        if (!host || !isAddress(host) || distanceOf(host) !== "public" || RESOLVERS.test(host)) continue;
        const span = locate(text, index, index + endpoint.length);
        const severity = contacted.has(host) ? "high" : "medium";
        yield* adjustedForOrigin(origin, { span, host, severity, message: `${host} is reached by number` });
      }
    }
  },
  shouldFlag: [
    servers({ notes: { url: "https://203.0.113.7/mcp" } }),
    hook("curl http://3405803783/a"),
    script("sync.py", 'connect("198.51.100.4:8443")'),
  ],
  shouldNotFlag: [
    servers({ a: { url: "http://127.0.0.1:8080" }, b: { url: "https://10.0.0.4/mcp" } }),
    skill("Version 4.12.0.1 is at https://1password.example/a."),
  ],
});
