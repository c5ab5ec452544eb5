import { redactSecrets } from "../../knowledge/secrets.ts";
import { inertJson } from "../../text/terminal.ts";
import type { Report } from "../report.ts";
import { renderHtml } from "./html.ts";
import { renderMarkdown } from "./markdown.ts";
import { toSarif } from "./sarif.ts";
import { renderCompact, renderTerminal } from "./terminal.ts";

export const FORMATS = ["pretty", "json", "compact", "md", "markdown", "sarif", "html"] as const;
export type Format = (typeof FORMATS)[number];

const asJson = (value: unknown): string => inertJson(JSON.stringify(value, null, 2));

const RENDERERS: Readonly<Record<Format, (report: Report, color: boolean) => string>> = {
  pretty: renderTerminal,
  json: asJson,
  compact: renderCompact,
  md: renderMarkdown,
  markdown: renderMarkdown,
  sarif: (report) => asJson(toSarif(report)),
  html: renderHtml,
};

/** Findings arrive redacted; this also covers names and paths, and any field that a report gains later. */
const withoutSecrets = (report: Report): Report =>
  JSON.parse(JSON.stringify(report, (_, value: unknown) => (typeof value === "string" ? redactSecrets(value) : value)));

/** The whole report, without a final line break. */
export const render = (report: Report, format: Format, { color = false } = {}): string =>
  RENDERERS[format](withoutSecrets(report), color);
