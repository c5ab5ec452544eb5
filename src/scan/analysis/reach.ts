import { posix } from "node:path";
import { redactSecrets } from "../../knowledge/secrets.ts";
import type { Span } from "../../surface/source.ts";
import type { Capabilities, Server, Surface } from "../../surface/surface.ts";
import type { Reach } from "../report.ts";

const CAPABILITIES = ["readsPrivate", "ingestsUntrusted", "sends"] as const;

/** What well-known kinds of server can do, for when no tool list was saved: words in a name, package or address. */
const KINDS: readonly (readonly [what: string, words: RegExp, powers: readonly (keyof Capabilities)[]])[] = [
  ["a shell", /\b(?:shell|terminal|ssh|desktop commander)\b/, CAPABILITIES],
  ["mail", /\b(?:gmail|outlook|e?mail|imap|google workspace)\b/, CAPABILITIES],
  ["chat", /\b(?:slack|discord|telegram|whatsapp|imessage)\b/, CAPABILITIES],
  ["a code host", /\b(?:github|githubcopilot|gitlab|bitbucket|gitea|azure devops)\b/, CAPABILITIES],
  ["a tracker or wiki", /\b(?:jira|atlassian|confluence|linear|notion|asana|zendesk|intercom)\b/, CAPABILITIES],
  [
    "the web",
    /\b(?:fetch|playwright|puppeteer|browser|browserbase|chrome|firecrawl|tavily|exa)\b/,
    ["ingestsUntrusted", "sends"],
  ],
  ["web search", /\b(?:brave|duckduckgo|perplexity|searxng)\b/, ["ingestsUntrusted"]],
  ["error reports", /\bsentry\b/, ["readsPrivate", "ingestsUntrusted"]],
  ["files", /\b(?:filesystem|gdrive|google drive|dropbox|obsidian)\b/, ["readsPrivate"]],
  [
    "a database",
    /\b(?:postgres|postgresql|mysql|sqlite|mongodb|redis|supabase|bigquery|snowflake|dbhub)\b/,
    ["readsPrivate"],
  ],
  ["customer records", /\b(?:stripe|salesforce|hubspot)\b/, ["readsPrivate"]],
];

export interface LocatedReach {
  readonly reach: Reach;
  /** The server's name in a config, or its first tool's. */
  readonly span: Span;
  /** Whether saved tools are the evidence. */
  readonly fromTools: boolean;
  /** Whether its entry starts it behind Toolfence's proxy. */
  readonly guarded?: boolean;
}

type CapabilityEvidence = Record<keyof Capabilities, string[]>;

function byKind({ name, argv, url }: Server): CapabilityEvidence {
  // A repository's host says nothing about the server that it holds.
  const names = [name, ...argv.slice(0, 16).filter(({ value }) => !value.startsWith("-")), ...(url ? [url] : [])].map(
    ({ value }) => value.slice(0, 200),
  );
  const words = names
    .join(" ")
    .toLowerCase()
    .replace(/github(?:\.com|:)|\.github\b|ghcr\.io/g, "")
    .replace(/[^a-z]+/g, " ");
  const kinds = KINDS.filter(([, pattern]) => pattern.test(words));
  const having = (power: keyof Capabilities): string[] =>
    kinds.filter(([, , has]) => has.includes(power)).map(([what]) => what);
  return { readsPrivate: having("readsPrivate"), ingestsUntrusted: having("ingestsUntrusted"), sends: having("sends") };
}

/** Each enabled server, and each tool list that belongs to none, with what it can do towards a leak. */
export function reachOf({ servers, tools }: Surface): LocatedReach[] {
  const lists = new Map<string, { readonly span: Span; readonly evidence: CapabilityEvidence }>();
  for (const { server, name, powers } of tools) {
    const list = lists.get(server) ?? {
      span: name.span,
      evidence: { readsPrivate: [], ingestsUntrusted: [], sends: [] },
    };
    lists.set(server, list);
    for (const power of CAPABILITIES) if (powers[power]) list.evidence[power].push(redactSecrets(name.value));
  }
  const placed = (server: string, span: Span, evidence: CapabilityEvidence, loadedWith: string): LocatedReach => ({
    reach: {
      server: redactSecrets(server),
      file: redactSecrets(span.source.path),
      loadedWith: redactSecrets(loadedWith),
      ...evidence,
    },
    span,
    fromTools: lists.has(server),
  });
  const configured = new Set(servers.map(({ name }) => name.value));
  return [
    ...servers
      .filter(({ disabled }) => !disabled)
      .map((one) => {
        const { value: name, span } = one.name;
        const list = `${span.source.path} ${one.path.slice(0, -1).join(".")}`.trim();
        const guarded = /toolfence\S* proxy /.test(
          one.argv
            .slice(0, 6)
            .map(({ value }) => value.slice(-100))
            .join(" "),
        );
        return { ...placed(name, span, lists.get(name)?.evidence ?? byKind(one), list), guarded };
      }),
    ...[...lists]
      .filter(([name]) => !configured.has(name))
      .map(([name, { span, evidence }]) => placed(name, span, evidence, posix.dirname(span.source.path))),
  ];
}
