import { createHash } from "node:crypto";
import { VERSION } from "../../text/version.ts";
import { counted } from "../../text/words.ts";
import type { Report } from "../report.ts";
import { SEVERITIES } from "../rule.ts";
import { STYLE } from "./html-style.ts";
import { html, type Markup } from "./markup.ts";
import { reachSection } from "./reach-picture.ts";
import {
  coverageOf,
  excerptOf,
  type FoldedFinding,
  gradesOf,
  placeOf,
  type ReportView,
  repeatsOf,
  serverGroupsOf,
  tallyOf,
  verdictOf,
  worstExtensions,
} from "./view.ts";

function card(folded: FoldedFinding, view: ReportView): Markup {
  const { first: finding } = folded;
  const repeats = repeatsOf(folded, view).map((place) => html`<li><code>${place}</code></li>`);
  const { severity, ruleId, title, subject, file, confidence } = finding;
  const [before, match, after] = excerptOf(finding);
  return html`<article class="card ${severity}"><h3><span class="badge">${severity}</span> ${title}</h3>
<p class="soft">${ruleId} &middot; <code>${placeOf(finding)}</code>${subject === file ? "" : html` &middot; <code>${subject}</code>`} &middot; ${confidence} confidence</p>
<p>${finding.message}</p>
<pre>${before}<mark>${match}</mark>${after}</pre>
${repeats.length > 0 ? html`<details><summary>Also in ${counted(folded.repeats.length, "other place")}</summary><ul>${repeats}</ul></details>` : ""}
<p><b>Remedy.</b> ${finding.remediation}</p></article>`;
}

function findingsSection(view: ReportView): Markup {
  const groups = SEVERITIES.map((level) => {
    const cards = view.shown.filter(({ first }) => first.severity === level).map((folded) => card(folded, view));
    return html`<section id="${level}">${cards}</section>`;
  });
  return view.shown.length > 0 ? html`<h2>Findings</h2>${groups}` : html``;
}

function gradesSection(view: ReportView): Markup {
  const rows = worstExtensions(view).map(
    (one) => html`<tr><th scope="row">${one.name}<small>${one.path}</small></th>
<th class="${one.grade}">${one.grade} (${one.score}/100)</th><td>${tallyOf(one)}</td></tr>`,
  );
  return rows.length > 0 ? html`<h2>Lowest grades</h2><section class="card"><table>${rows}</table></section>` : html``;
}

function unreadSection({ unread }: Report): Markup {
  const files = unread.map(({ file, reason }) => html`<p><code>${file}</code>: ${reason}</p>`);
  return unread.length > 0 ? html`<h2>Not read</h2><article class="card high">${files}</article>` : html``;
}

const tiles = ({ report: { counts }, shown }: ReportView): Markup[] =>
  SEVERITIES.map(
    (level) =>
      html`<a class="${level}"${shown.some(({ first }) => first.severity === level) ? html` href="#${level}"` : ""}><b>${counts[level]}</b>${level}</a>`,
  );

/** One page that needs no other file. It has no script, and its policy lets it load nothing but its own styles. */
export function renderHtml(view: ReportView): string {
  const { report, omissions } = view;
  const isOne = report.extensions.length < 2;
  const styleHash = createHash("sha256").update(STYLE.source).digest("base64");
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-${styleHash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Toolfence report: ${isOne ? "grade" : "lowest grade"} ${report.grade}</title><style>${STYLE}</style></head>
<body><header><div class="grade ${report.grade}"><b>${report.grade}</b>${isOne ? `${report.score}/100` : "lowest"}</div>
<div><h1>Toolfence report</h1><p><code>${report.root}</code></p>
<p>${isOne ? "" : `${gradesOf(report)}. `}${verdictOf(report)}. <span class="soft">${coverageOf(report)}. ${omissions.join(" ")}</span></p></div></header>
<nav aria-label="Findings by severity">${tiles(view)}</nav>
<main>${findingsSection(view)}${unreadSection(report)}${gradesSection(view)}${reachSection(serverGroupsOf(report))}</main>
<footer>Toolfence ${VERSION}, ${report.startedAt}. A scan is a review aid: it runs nothing, and cannot prove an extension safe.</footer>
</body></html>`.source;
}
