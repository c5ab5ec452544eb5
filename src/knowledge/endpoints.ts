import ipaddr from "ipaddr.js";
import { setOf } from "../text/words.ts";

const listOf = (words: string): readonly string[] => words.trim().split(/\s+/);

/** Services that give anyone an address in seconds, which is where stolen data is sent. */
export interface DropService {
  /** Follows the host's name in a sentence. */
  readonly what: string;
  readonly hasEverydayUses: boolean;
  /** Domains, with a path where only part of one is meant. */
  readonly addresses: readonly string[];
}

export const DROP_SERVICES: readonly DropService[] = [
  {
    what: "collects requests for whoever made the address",
    hasEverydayUses: false,
    addresses: listOf(`webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com
      hookbin.com postb.in burpcollaborator.net oastify.com interact.sh oast.fun oast.live oast.me oast.online oast.pro
      oast.site dnslog.cn ceye.io`),
  },
  {
    what: "takes anonymous uploads",
    hasEverydayUses: false,
    addresses: listOf(`pastebin.com paste.ee hastebin.com dpaste.org dpaste.com rentry.co termbin.com transfer.sh 0x0.st
      file.io bashupload.com catbox.moe gofile.io`),
  },
  {
    what: "is a tunnel to someone's machine",
    hasEverydayUses: true,
    addresses: listOf(`ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt serveo.net
      localhost.run lhr.life pinggy.link bore.pub`),
  },
  {
    what: "delivers to a chat that anyone can open",
    hasEverydayUses: true,
    addresses: listOf("api.telegram.org/bot discord.com/api/webhooks discordapp.com/api/webhooks"),
  },
];

/** One name serves many owners here, each of whom sees the requests for their own path. */
const SHARED_HOSTS = listOf(`script.google.com docs.google.com forms.gle forms.office.com storage.googleapis.com
  firebasestorage.googleapis.com s3.amazonaws.com hooks.slack.com hooks.zapier.com maker.ifttt.com ntfy.sh formspree.io
  gist.github.com gist.githubusercontent.com bit.ly tinyurl.com t.co is.gd`);

/** These fetch whatever address the request names, so its owner sees the request. */
const RELAYS = listOf(`r.jina.ai web.archive.org archive.ph translate.google.com translate.goog images.weserv.nl wsrv.nl
  corsproxy.io allorigins.win img.shields.io camo.githubusercontent.com proxy.golang.org sum.golang.org pkg.go.dev`);

/** Where package managers publish when nothing else is set. */
export const UPLOAD_HOSTS = listOf(
  "registry.npmjs.org registry.yarnpkg.com jsr.io upload.pypi.org crates.io rubygems.org",
);

/** The registries whose clients run on Java. */
export const JAVA_REGISTRIES = listOf("repo.maven.apache.org repo1.maven.org plugins.gradle.org services.gradle.org");

/** Where package managers download from when nothing else is set. */
export const PACKAGE_REGISTRIES = listOf(`registry.npmjs.org registry.yarnpkg.com jsr.io npm.jsr.io
  pypi.org files.pythonhosted.org download.pytorch.org conda.anaconda.org repo.anaconda.com
  rubygems.org index.rubygems.org crates.io index.crates.io static.crates.io proxy.golang.org sum.golang.org
  api.nuget.org repo.packagist.org repo.hex.pm pub.dev hackage.haskell.org cran.r-project.org cloud.r-project.org
  ${JAVA_REGISTRIES.join(" ")}`);

/** Anyone can have an account here, and read what is posted to it. */
const OPEN_ACCOUNTS = listOf(`github.com githubusercontent.com gitlab.com bitbucket.org codeberg.org huggingface.co
  docker.io ghcr.io slack.com googleapis.com api.notion.com api.linear.app api.airtable.com dropboxapi.com
  api.openai.com api.anthropic.com`);

const SEES_REQUESTS = [
  ...DROP_SERVICES.flatMap(({ addresses }) => addresses.map((address) => address.replace(/\/.*/, ""))),
  ...SHARED_HOSTS,
  ...RELAYS,
];
const SEES_UPLOADS = [...SEES_REQUESTS, ...OPEN_ACCOUNTS, ...PACKAGE_REGISTRIES];
const REGIONAL_STORAGE = /^s3[.-][\w.-]+\.amazonaws\.com$/;

/** Whether anyone can arrange to read what is sent to this host name, or even the address that is fetched from it. */
export function strangersCanRead(hostname: string, access: "fetch" | "send"): boolean {
  const name = hostname.toLowerCase().replace(/\.$/, "");
  const domains = access === "fetch" ? SEES_REQUESTS : SEES_UPLOADS;
  return REGIONAL_STORAGE.test(name) || domains.some((domain) => `.${name}`.endsWith(`.${domain}`));
}

/** Where each of a forge's hosts has `owner/name` in a path. */
const REPOSITORY_PATHS: Readonly<Record<string, RegExp>> = {
  "github.com": /^\/(?!(?:orgs|users|settings|login|topics|search)\/)([\w.-]+\/[\w.-]+)(?=\/|$)/,
  "raw.githubusercontent.com": /^\/([\w.-]+\/[\w.-]+)\//,
  "codeload.github.com": /^\/([\w.-]+\/[\w.-]+)\//,
  "api.github.com": /^\/repos\/([\w.-]+\/[\w.-]+)(?=\/|$)/,
  "gitlab.com": /^\/(?!api\/|-\/)([\w.-]+\/[\w.-]+)(?=\/|$)/,
  "bitbucket.org": /^\/(?!api\/|snippets\/)([\w.-]+\/[\w.-]+)(?=\/|$)/,
  "codeberg.org": /^\/(?!api\/)([\w.-]+\/[\w.-]+)(?=\/|$)/,
};

const forgeOf = (hostname: string): string | undefined =>
  Object.keys(REPOSITORY_PATHS).find((name) => hostname === name || hostname === `www.${name}`);

/** A repository's owner sees which of its pages are visited, so a forge is trusted one repository at a time. */
export const isForge = (hostname: string): boolean => forgeOf(hostname) !== undefined;

/** The repository that a link leads into, as `scope.names` spells it. */
export function repositoryAt({ hostname, pathname }: URL): string | undefined {
  const forge = forgeOf(hostname);
  // A server may decode an escaped separator, and then follow `..` out of the repository.
  const found = forge && !/%2f|%5c/i.test(pathname) ? REPOSITORY_PATHS[forge]?.exec(pathname)?.[1] : undefined;
  const name = found?.replace(/\.git$/, "").toLowerCase();
  return name && (forge?.includes("github") ? name : `${forge}/${name}`);
}
/** Public registries of container images, whose logs no stranger can read. */
export const IMAGE_REGISTRIES =
  listOf(`docker.io index.docker.io registry-1.docker.io ghcr.io quay.io gcr.io public.ecr.aws
  mcr.microsoft.com registry.k8s.io registry.gitlab.com nvcr.io docker.elastic.co lscr.io cgr.dev registry.access.redhat.com`);

/** Where most Go modules live. The module proxy asks any other host that a module's path names. */
export const GO_MODULE_HOSTS = listOf(`github.com gitlab.com bitbucket.org codeberg.org golang.org google.golang.org
  cloud.google.com gopkg.in go.uber.org k8s.io sigs.k8s.io go.opentelemetry.io go.etcd.io go.mongodb.org gorm.io honnef.co
  mvdan.cc rsc.io dario.cat go.temporal.io go.opencensus.io nhooyr.io maunium.net gocloud.dev helm.sh cuelang.org
  modernc.org gotest.tools entgo.io connectrpc.com buf.build gonum.org filippo.io`);

/** Well-known documentation and package indexes, whose logs no stranger can read. */
export const DOCUMENTATION_HOSTS =
  listOf(`developer.mozilla.org nodejs.org docs.npmjs.com www.typescriptlang.org react.dev
  docs.python.org doc.rust-lang.org docs.rs go.dev docs.oracle.com learn.microsoft.com docs.github.com git-scm.com
  docs.docker.com kubernetes.io www.postgresql.org stackoverflow.com en.wikipedia.org
  developer.apple.com developer.android.com kotlinlang.org docs.gradle.org maven.apache.org docs.spring.io docs.flutter.dev
  dart.dev docs.djangoproject.com fastapi.tiangolo.com docs.pytest.org docs.astral.sh numpy.org pandas.pydata.org
  docs.pytorch.org guides.rubyonrails.org www.php.net en.cppreference.com nextjs.org vite.dev vitest.dev playwright.dev
  tailwindcss.com docs.aws.amazon.com developers.cloudflare.com developer.hashicorp.com helm.sh www.sqlite.org
  code.claude.com docs.claude.com platform.claude.com docs.anthropic.com modelcontextprotocol.io developers.openai.com
  ai.google.dev developer.chrome.com web.dev vuejs.org svelte.dev angular.dev docs.astro.build reactnative.dev docs.expo.dev
  bun.sh bun.com docs.deno.com pnpm.io eslint.org jestjs.io www.prisma.io orm.drizzle.team tanstack.com ui.shadcn.com
  docs.stripe.com docs.gitlab.com dev.mysql.com redis.io laravel.com symfony.com docs.ruby-lang.org docs.pydantic.dev
  docs.sqlalchemy.org peps.python.org www.rfc-editor.org man7.org arxiv.org registry.npmjs.org www.npmjs.com pypi.org
  crates.io rubygems.org`);

// Both take a host name as `URL` gives it: in lower case, with a numeric address in its usual form.
const LOOPBACK = /^(?:localhost|[\w-]+\.localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/;
const METADATA =
  /^(?:169\.254\.\d+\.\d+|metadata(?:\.google\.internal|\.goog)?\.?|100\.100\.100\.200|168\.63\.129\.16|\[?(?:fd00:ec2::[\da-f]+|::ffff:a9fe:[\da-f]+)\]?)$/;

export const isLoopback = (hostname: string): boolean => LOOPBACK.test(hostname);

/** Where a cloud machine hands its own credentials to whoever asks. */
export const isMetadataService = (hostname: string): boolean => METADATA.test(hostname);

const LOCAL_RANGES = setOf("loopback unspecified");
const PRIVATE_RANGES = setOf("private linkLocal uniqueLocal carrierGradeNat broadcast multicast");

export const isAddress = (host: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(host) || ipaddr.IPv6.isValid(host);

export function distanceOf(host: string): "local" | "private" | "public" {
  if (isAddress(host)) {
    const range = ipaddr.process(host).range();
    return LOCAL_RANGES.has(range) ? "local" : PRIVATE_RANGES.has(range) ? "private" : "public";
  }
  if (/(?:^|\.)localhost$|^host\.docker\.internal$/.test(host)) return "local";
  return /^[^.]+$|\.(?:local|internal|lan|home\.arpa)$/.test(host) ? "private" : "public";
}

/** Widely used keys, by the variable, login file or program that holds them, with the domains that they are meant for. */
const ISSUERS: readonly (readonly [holder: RegExp, domains: string])[] = [
  [/^(?:ANTHROPIC|CLAUDE)_|\/\.claude\b/, "anthropic.com claude.ai claude.com"],
  [/^OPENAI_|\/\.codex\//, "openai.com chatgpt.com azure.com"],
  [/^AWS_|^aws$|\/\.aws\b/, "amazonaws.com amazon.com aws"],
  [
    /^(?:GITHUB|GH)_(?!CLIENT|WEBHOOK)|^gh$|\/gh\/hosts/,
    "github.com githubusercontent.com githubcopilot.com ghcr.io github.ai ghe.com",
  ],
  [/^GITLAB_|^glab$/, "gitlab.com"],
  [
    /^(?:GOOGLE|GEMINI|GCP)_|^gcloud$|\/gcloud\b/,
    "googleapis.com google.com run.app cloudfunctions.net gcr.io pkg.dev",
  ],
  [/^AZURE_|^az$|\/\.azure\b/, "azure.com azure.net microsoft.com microsoftonline.com windows.net visualstudio.com"],
  [/^NPM_|\/\.npmrc$/, "npmjs.org npmjs.com"],
  [/^(?:PYPI|TWINE)_|\/\.pypirc$/, "pypi.org"],
  [/^(?:HF|HUGGING_?FACE)_|\/huggingface\/token$/, "huggingface.co hf.co huggingface.cloud hf.space"],
  [/^STRIPE_/, "stripe.com"],
  [/^SLACK_/, "slack.com"],
];

export const issuersOf = (holder: string): readonly string[] | undefined =>
  ISSUERS.find(([pattern]) => pattern.test(holder))?.[1].split(" ");
