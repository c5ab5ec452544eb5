import { html, type Markup } from "./markup.ts";

export const STYLE: Markup = html`
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #5b6575; --line: #dde1e8;
  --critical: #a3155e; --high: #c4281c; --medium: #9a6100; --low: #1766b3; --good: #17794a;
  --reads: #1766b3; --ingests: #9a6100; --sends: #7b3fc4; --mono: ui-monospace, "SF Mono", Menlo, Consolas, monospace }
@media (prefers-color-scheme: dark) { :root { --page: #11151c; --card: #1a202a; --ink: #e6eaf0; --soft: #9ba6b6;
  --line: #303947; --critical: #ff7ab8; --high: #ff8a7d; --medium: #eab54e; --low: #74b6ff; --good: #5bd196;
  --reads: #74b6ff; --ingests: #eab54e; --sends: #c09bff } }
.critical { --tone: var(--critical) } .high, .D, .F { --tone: var(--high) } .medium, .B, .C { --tone: var(--medium) }
.low { --tone: var(--low) } .info, .absent.absent { --tone: var(--soft) } .A { --tone: var(--good) }
.readsPrivate { --tone: var(--reads) } .ingestsUntrusted { --tone: var(--ingests) } .sends { --tone: var(--sends) }
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 960px; padding: 36px 20px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
header { display: flex; gap: 22px; align-items: center }
h1 { margin: 0; font-size: 24px } h2 { margin: 34px 0 10px; font-size: 18px } h3 { margin: 0; font-size: 16px }
p { margin: 6px 0 } small, footer, .soft { color: var(--soft) } footer { margin-top: 34px; font-size: 13px }
code, pre { font: 13px/1.5 var(--mono) }
.grade { flex: none; width: 96px; padding: 12px 0; border: 3px solid var(--tone); border-radius: 18px;
  background: var(--card); color: var(--tone); text-align: center }
.grade b { display: block; font-size: 44px; line-height: 1.1 }
nav { display: flex; flex-wrap: wrap; gap: 10px; margin-top: 22px }
.card, nav a { border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
nav a { flex: 1 1 90px; padding: 10px 16px; color: var(--soft); text-decoration: none }
nav b { display: block; font-size: 24px; line-height: 1.2 } nav [href] b { color: var(--tone) }
.card { margin: 10px 0; padding: 14px 18px; break-inside: avoid }
article.card { border-left: 4px solid var(--tone) }
.badge { margin-right: 6px; padding: 2px 8px; border-radius: 5px; background: var(--tone); color: var(--card);
  font-size: 12px; text-transform: uppercase; vertical-align: 1px }
pre { margin: 10px 0; padding: 9px 12px; border-radius: 7px; background: var(--page); white-space: pre-wrap }
mark { border-bottom: 2px solid var(--tone); background: color-mix(in srgb, var(--tone) 18%, transparent); color: inherit }
svg { display: block; width: 100%; margin: 14px 0 } svg text { fill: var(--ink); font-size: 14px }
svg path { fill: none; stroke: var(--tone); stroke-width: 2; opacity: .6 }
.server rect { fill: var(--page); stroke: var(--line) } .server text { font: 13px var(--mono) }
.server:hover path { stroke-width: 4; opacity: 1 }
.power rect { fill: var(--tone); fill-opacity: .1; stroke: var(--tone); stroke-width: 1.5 }
.power text { fill: var(--tone); font-weight: 600 } .power .count { fill: var(--soft); font-size: 12px; font-weight: 400 }
.absent rect { fill: none; stroke-dasharray: 4 4 }
ul { margin: 6px 0; padding-left: 22px } header .soft code { white-space: nowrap }
summary { color: var(--soft); cursor: pointer }
table { width: 100%; margin-top: 8px; border-collapse: collapse; table-layout: fixed; font-size: 13px }
th, td { padding: 7px 8px; border-top: 1px solid var(--line); text-align: left; vertical-align: top }
th { color: var(--tone, inherit) } th small { display: block; font-weight: 400 }
`;
