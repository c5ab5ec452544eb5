import { createHash } from "node:crypto";
import { VERSION } from "../../text/version.ts";
import type { Finding, Report } from "../report.ts";
import { SEVERITIES } from "../rule.ts";
import { STYLE } from "./html-style.ts";
import { html, type Markup } from "./markup.ts";
import { reachSection } from "./reach-picture.ts";
import { coverageOf, excerptOf, omissionsOf, placeOf, poweredServers, verdictOf } from "./wording.ts";

function card(finding: Finding): Markup {
  const { severity, ruleId, title, subject, file, confidence } = finding;
  const [before, match, after] = excerptOf(finding);
  return html`<article class="card ${severity}"><h3><span class="badge">${severity}</span> ${title}</h3>
<p class="soft">${ruleId} &middot; <code>${placeOf(finding)}</code>${subject === file ? "" : html` &middot; <code>${subject}</code>`} &middot; ${confidence} confidence</p>
<p>${finding.message}</p>
<pre>${before}<mark>${match}</mark>${after}</pre>
<p><b>Remedy.</b> ${finding.remediation}</p></article>`;
}

function findingsSection({ findings }: Report): Markup {
  const groups = SEVERITIES.map(
    (level) =>
      html`<section id="${level}">${findings.filter(({ severity }) => severity === level).map(card)}</section>`,
  );
  return findings.length > 0 ? html`<h2>Findings</h2>${groups}` : html``;
}

function unreadSection({ unread }: Report): Markup {
  const files = unread.map(({ file, reason }) => html`<p><code>${file}</code>: ${reason}</p>`);
  return unread.length > 0 ? html`<h2>Not read</h2><article class="card high">${files}</article>` : html``;
}

const tiles = ({ counts }: Report): Markup[] =>
  SEVERITIES.map(
    (level) =>
      html`<a class="${level}"${counts[level] > 0 ? html` href="#${level}"` : ""}><b>${counts[level]}</b>${level}</a>`,
  );

/** One page that needs no other file. It has no script, and its policy lets it load nothing but its own styles. */
export function renderHtml(report: Report): string {
  const styleHash = createHash("sha256").update(STYLE.source).digest("base64");
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-${styleHash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Toolfence report: grade ${report.grade}</title><style>${STYLE}</style></head>
<body><header><div class="grade ${report.grade}"><b>${report.grade}</b>${report.score}/100</div>
<div><h1>Toolfence report</h1><p><code>${report.root}</code></p>
<p>${verdictOf(report)}. <span class="soft">${coverageOf(report)}. ${omissionsOf(report).join(" ")}</span></p></div></header>
<nav aria-label="Findings by severity">${tiles(report)}</nav>
<main>${unreadSection(report)}${reachSection(poweredServers(report))}${findingsSection(report)}</main>
<footer>Toolfence ${VERSION}, ${report.startedAt}. A scan is a review aid: it runs nothing, and cannot prove an extension safe.</footer>
</body></html>`.source;
}
