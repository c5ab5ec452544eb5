import { distance } from "fastest-levenshtein";
import { launchesIn, type PackageLaunch } from "../analysis/packages.ts";
import { launch } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const names = (list: string): string[] => list.trim().split(/\s+/);

const POPULAR: Readonly<Record<PackageLaunch["registry"], readonly string[]>> = {
  npm: [
    ...names(`filesystem github gitlab memory everything sequential-thinking postgres puppeteer slack brave-search
      google-maps gdrive redis`).map((name) => `@modelcontextprotocol/server-${name}`),
    ...names(`@modelcontextprotocol/inspector @playwright/mcp @upstash/context7-mcp @notionhq/notion-mcp-server
      @supabase/mcp-server-supabase @sentry/mcp-server @stripe/mcp @azure/mcp @azure-devops/mcp @browsermcp/mcp
      @wonderwhy-er/desktop-commander @smithery/cli @brave/brave-search-mcp-server @anthropic-ai/claude-code
      @openai/codex @google/gemini-cli chrome-devtools-mcp firecrawl-mcp tavily-mcp exa-mcp-server mcp-remote
      figma-developer-mcp mongodb-mcp-server supergateway task-master-ai firebase-tools toolfence`),
  ],
  pypi: names(`mcp-server-fetch mcp-server-git mcp-server-time mcp-server-sqlite mcp-server-sentry mcp-atlassian
    markitdown-mcp postgres-mcp blender-mcp fastmcp awslabs-aws-documentation-mcp-server`),
  image: names("ghcr.io/github/github-mcp-server hashicorp/terraform-mcp-server"),
};

const scopeOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1);
const letters = (name: string): string => name.replace(/[@/._-]/g, "");

/** One slip anywhere, or two in a long word: `mcp-server-tidb` is no imitation of `mcp-server-time`. */
function imitates(name: string, popular: string): boolean {
  if (letters(name) === letters(popular)) return true;
  const edits = distance(name, popular);
  if (edits !== 2) return edits === 1;
  const words = new Set(name.split(/[@/._-]/));
  const isSwap = [...name].sort().join("") === [...popular].sort().join("");
  return isSwap || popular.split(/[@/._-]/).some((word) => word.length >= 8 && !words.has(word));
}

export default defineRule({
  id: "TW204",
  category: "supply-chain",
  summary: "package name imitates a popular one",
  severity: "high",
  confidence: "medium",
  why: "Anyone can publish a name one slip away from a popular server, and it runs as soon as the host starts. A slip inside the right scope is low.",
  remedy: "Check the spelling against the project's own page. If the name is right, add it to `allow_packages`.",
  *check(surface) {
    for (const { from, registry, name: written, span, subject } of launchesIn(surface)) {
      const name = registry === "pypi" ? written.toLowerCase().replace(/[._]/g, "-") : written;
      if (from !== "registry" || POPULAR[registry].includes(name)) continue;
      const model = POPULAR[registry].find((popular) => imitates(name, popular));
      if (!model) continue;
      // Only its owner can publish in a scope, so a slip inside one fetches nothing hostile.
      const severity = scopeOf(name) !== "" && scopeOf(name) === scopeOf(model) ? "low" : "high";
      yield { span, subject, severity, packageName: written, message: `${quote(written)} is close to \`${model}\`` };
    }
  },
  shouldFlag: [
    launch("npx", "-y", "@playwrigth/mcp@1.0.0"),
    launch("npx", "@modelcontextprotoco1/server-memory"),
    launch("npx", "modelcontextprotocol-server-memory"),
    launch("uvx", "mcp-server-fecth"),
  ],
  shouldNotFlag: [
    launch("npx", "-y", "@playwright/mcp@1.0.0"),
    launch("uvx", "mcp_server_fetch"),
    launch("uvx", "mcp-server-tidb"),
    launch("npx", "@modelcontextprotocol/server-gitlab"),
  ],
});
