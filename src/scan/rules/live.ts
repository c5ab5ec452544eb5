import type { Rule } from "../rule.ts";
import credentialsSent from "./tf205-credentials-sent.ts";
import downloadAndRun from "./tw203-download-and-run.ts";
import dropEndpoint from "./tw501-drop-endpoint.ts";
import { WORDING_RULES } from "./wording.ts";

/** The rules that can find something grave in a tool definition alone. The proxy loads only these. */
export const LIVE_RULES: readonly Rule[] = [...WORDING_RULES, downloadAndRun, dropEndpoint, credentialsSent];
