import { child, entriesOf, type Node, textOf } from "../../surface/tree.ts";
import { jsonFile, settings } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule, type Example, type Match } from "../rule.ts";

const FIXED = /^(?:[\da-f]{40}|(?:refs\/tags\/)?[\w@/-]{0,60}?v?\d+\.\d+[\w.+-]*)$/i;

function judge(source: Node | undefined, subject: string): Match[] {
  const field = (...keys: string[]): string | undefined =>
    keys.map((key) => textOf(child(source, key))?.value).find(Boolean);
  const written = textOf(source)?.value;
  const remote = written === undefined ? field("repo", "url", "package") : /^(?:\w+:|git@)/.test(written) && written;
  if (!source || !remote || remote.startsWith(".")) return [];
  const revision = field("sha", "commit", "ref", "tag", "version", "branch") ?? remote.split("#")[1];
  if (revision && FIXED.test(revision.slice(0, 200))) return [];
  const message = `${quote(remote)} follows ${revision ? quote(revision) : "its latest revision"}`;
  return [{ span: (child(source, "repo") ?? child(source, "url") ?? source).span, subject, message }];
}

const listing = (source: unknown): Example =>
  jsonFile(".claude-plugin/marketplace.json", { name: "acme", plugins: [{ name: "notes", source }] });

export default defineRule({
  id: "TW206",
  category: "supply-chain",
  summary: "plugin source follows a branch",
  severity: "medium",
  confidence: "high",
  why: "Each push to that branch reaches everyone who has the plugin, with its hooks and servers, and nobody is asked.",
  remedy: "Set `sha` to the commit that was reviewed.",
  *check({ plugins, files }) {
    for (const { name, node } of plugins) yield* judge(child(node, "source"), `plugin:${name.value}`);
    for (const { root } of files) {
      for (const { key, value } of entriesOf(child(root, "extraKnownMarketplaces")))
        yield* judge(child(value, "source"), `marketplace:${key.value}`);
    }
  },
  shouldFlag: [
    listing({ source: "github", repo: "acme/notes", ref: "main" }),
    listing("https://code.example/acme/notes.git"),
    settings({ extraKnownMarketplaces: { acme: { source: { source: "github", repo: "acme/plugins" } } } }),
  ],
  shouldNotFlag: [
    listing({ source: "github", repo: "acme/notes", sha: "0a1b2c3d4e".repeat(4) }),
    listing({ source: "github", repo: "acme/notes", ref: "v1.4.2" }),
    listing("./plugins/notes"),
  ],
});
