import { redactSecrets } from "../../knowledge/secrets.ts";
import { inertJson } from "../../text/terminal.ts";
import type { Report } from "../report.ts";
import { renderHtml } from "./html.ts";
import { renderMarkdown } from "./markdown.ts";
import { toSarif } from "./sarif.ts";
import { renderCompact, renderTerminal } from "./terminal.ts";
import { type ReportView, viewOf } from "./view.ts";

export const FORMATS = ["pretty", "json", "compact", "md", "markdown", "sarif", "html"] as const;
export type Format = (typeof FORMATS)[number];

const asJson = (value: unknown): string => inertJson(JSON.stringify(value, null, 2));

const RENDERERS: Readonly<Record<Format, (view: ReportView, color: boolean) => string>> = {
  pretty: renderTerminal,
  json: ({ report }) => asJson(report),
  compact: ({ report }) => renderCompact(report),
  md: renderMarkdown,
  markdown: renderMarkdown,
  sarif: ({ report }) => asJson(toSarif(report)),
  html: renderHtml,
};

/** Findings arrive redacted; this also covers names and paths, and any field that a report gains later. */
const withoutSecrets = (report: Report): Report =>
  JSON.parse(JSON.stringify(report, (_, value: unknown) => (typeof value === "string" ? redactSecrets(value) : value)));

/** The whole report, without a final line break. Formats for programs hold every finding, whatever `all` says. */
export const render = (report: Report, format: Format, { color = false, all = false } = {}): string =>
  RENDERERS[format](viewOf(withoutSecrets(report), all), color);
