import { createHash } from "node:crypto";
import { VERSION } from "../../text/version.ts";
import { counted } from "../../text/words.ts";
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
  type Shortened,
  serverGroupsOf,
  tallyOf,
  verdictOf,
} from "./view.ts";

/** Messages and remedies mark code with backticks. */
const prose = (text: string): Markup =>
  text
    .split(/`([^`]+)`/)
    .reduce((all, part, index) => html`${all}${index % 2 === 1 ? html`<code>${part}</code>` : part}`, html``);

const listOf = <Item>({ items, rest }: Shortened<Item>, content: (item: Item) => Markup): Markup =>
  html`<ul>${items.map((item) => html`<li>${content(item)}</li>`)}${rest ? html`<li>${rest}</li>` : ""}</ul>`;

function card({ first: finding, repeats, repeatCount }: FoldedFinding): Markup {
  const others = listOf(
    repeats,
    ({ place, detail }) => html`<code>${place}</code>${detail ? html`: ${prose(detail)}` : ""}`,
  );
  const { severity, ruleId, title, subject, file, confidence } = finding;
  const [before, match, after] = excerptOf(finding);
  return html`<article class="card ${severity}"><h3><span class="badge">${severity}</span> ${title}</h3>
<p class="soft">${ruleId} &middot; <code>${placeOf(finding)}</code>${subject === file ? "" : html` &middot; <code>${subject}</code>`} &middot; ${confidence} confidence</p>
<p>${prose(finding.message)}</p>
<pre>${before}<mark>${match}</mark>${after}</pre>
${repeatCount > 0 ? html`<details open><summary>Also in ${counted(repeatCount, "other place")}</summary>${others}</details>` : ""}
<p><b>Remedy.</b> ${prose(finding.remediation)}</p></article>`;
}

function findingsSection(view: ReportView): Markup {
  const groups = SEVERITIES.map((level) => {
    const cards = view.shown.filter(({ first }) => first.severity === level).map(card);
    return html`<section id="${level}">${cards}</section>`;
  });
  return view.shown.length > 0 ? html`<h2>Findings</h2>${groups}` : html``;
}

function gradesSection({ worst }: ReportView): Markup {
  const rows = worst.items.map(
    (one) => html`<tr><th scope="row">${one.name}<small>${one.path}</small></th>
<th class="${one.grade}">${one.grade} (${one.score}/100)</th><td>${tallyOf(one)}</td></tr>`,
  );
  return rows.length > 0
    ? html`<h2>Lowest grades</h2><section class="card"><table>${rows}</table>${worst.rest ? html`<p class="soft">${worst.rest} below grade A</p>` : ""}</section>`
    : html``;
}

function unreadSection({ unread }: ReportView): Markup {
  const files = unread.map(
    ({ files, reason }) => html`<p>${reason}</p>${listOf(files, (file) => html`<code>${file}</code>`)}`,
  );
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
<p>${isOne ? "" : `${gradesOf(report)}. `}${verdictOf(report)}.</p>
<p class="soft">${coverageOf(report)}. ${prose(omissions.join(" ").replace("--all", "`$&`"))}</p></div></header>
<nav aria-label="Findings by severity">${tiles(view)}</nav>
<main>${findingsSection(view)}${unreadSection(view)}${gradesSection(view)}${reachSection(serverGroupsOf(report))}</main>
<footer>Toolfence ${VERSION}, ${report.startedAt}. A scan is a review aid: it runs nothing, and cannot prove an extension safe.</footer>
</body></html>`.source;
}
