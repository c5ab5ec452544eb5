import { runRules } from "../scan/engine.ts";
import type { Finding } from "../scan/report.ts";
import type { Rule } from "../scan/rule.ts";
import credentialsSent from "../scan/rules/tf205-credentials-sent.ts";
import downloadAndRun from "../scan/rules/tw203-download-and-run.ts";
import dropEndpoint from "../scan/rules/tw501-drop-endpoint.ts";
import { WORDING_RULES } from "../scan/rules/wording.ts";
import type { Source } from "../surface/source.ts";
import { type Draft, emptyDraft } from "../surface/surface.ts";
import { verbatim } from "../surface/text.ts";
import { child, textOf } from "../surface/tree.ts";
import { canonical, type JsonObject } from "../text/json.ts";
import { addPrompt } from "./markdown.ts";
import { parseJsonc } from "./syntax/json.ts";
import { addTool } from "./tools.ts";

/** The rules that can find something grave in a tool definition alone. The proxy loads only these. */
const LIVE_RULES: readonly Rule[] = [...WORDING_RULES, downloadAndRun, dropEndpoint, credentialsSent];

function judge(draft: Draft): readonly Finding[] {
  const { findings, unread } = runRules(draft, LIVE_RULES, { locked: true });
  if (unread[0]) throw new Error(unread[0].reason);
  return findings;
}

/**
 * The findings for each of a running server's tools, gravest first, in the order of `definitions`.
 * It throws rather than pass a tool that it could not judge.
 */
export function scanLiveTools(server: string, definitions: readonly JsonObject[]): Finding[][] {
  const draft = emptyDraft();
  for (const [index, definition] of definitions.entries()) {
    const source: Source = { path: String(index), content: canonical(definition) };
    const { root, fault } = parseJsonc(source);
    if (fault || root?.kind !== "map") throw new Error(`a tool of ${server} could not be scanned: ${fault}`);
    draft.files.push({ source, kind: "tools", root });
    addTool(root, textOf(child(root, "name")) ?? verbatim(source, 0, 0), server, draft);
  }
  const byTool = definitions.map((): Finding[] => []);
  for (const finding of judge(draft)) byTool[Number(finding.file)]?.push({ ...finding, file: "tools/list" });
  return byTool;
}

/** The findings for the instructions that a running server gives the model, gravest first. */
export function scanLiveInstructions(server: string, instructions: string): readonly Finding[] {
  const text = verbatim({ path: "instructions", content: instructions });
  const draft = emptyDraft();
  draft.files.push({ source: text.span.source, kind: "instructions" });
  addPrompt({ ...text, role: "server-instructions", subject: `server:${server}` }, draft);
  return judge(draft);
}
