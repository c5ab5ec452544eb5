import { onTestFinished } from "vitest";
import { operationsOf } from "../../src/effects/tools/operations.ts";
import { profileOf } from "../../src/effects/tools/profile.ts";
import type { ToolSettings } from "../../src/effects/tools/settings.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import type { DestinationScope } from "../../src/lineage/scope.ts";
import { COVERAGE, type LineageSession } from "../../src/lineage/session.ts";
import { LineageTracker } from "../../src/lineage/tracker.ts";
import { toJson } from "../../src/text/json.ts";
import { lossless } from "../support/json.ts";

export const scopeOf = (parts: Partial<DestinationScope> = {}): DestinationScope => ({
  hosts: [],
  fetch: [],
  emails: [],
  names: [],
  ...parts,
});

/** A definition from a signature such as `send_email(to, body)`. */
export function definition(signature: string, rest: object = {}, schemas: object = {}) {
  const [name, list = ""] = signature.split(/[()]/);
  const keys = list.split(/,\s*/).filter(Boolean);
  const properties = { ...Object.fromEntries(keys.map((key) => [key, { type: "string" }])), ...schemas };
  return lossless({ name, inputSchema: { type: "object", properties }, ...rest });
}

const tools: Record<string, [string, ToolSettings]> = {
  inbox: ["mail", { effects: ["read"] }],
  send: ["mail", { effects: ["send"], args: { to: { destination: "email" } } }],
  post: ["web", { effects: ["send"], args: { url: { destination: "url" } } }],
  fetch: ["web", { effects: ["send"], fetchOnly: true, args: { url: { destination: "url" } } }],
  probe: ["web", { effects: ["send"], args: { host: { destination: "host" } } }],
  contacts: ["people", { effects: ["read"], trustedOutput: ["/*/email"] }],
  directory: ["people", { effects: ["read"], trustedOutput: true }],
  save_contact: ["people", { effects: ["write"] }],
  save_note: ["notes", { effects: ["write"] }],
  files: ["drive", { effects: ["read"], trustedOutput: ["/*/id"] }],
  create: ["drive", { effects: ["write"], trustedOutput: ["/id"] }],
  append: ["drive", { effects: ["send"], args: { id: { destination: "name" } } }],
  erase: ["drive", { effects: ["delete"], args: { id: { destination: "name" } } }],
  chat: ["chat", { effects: ["send"], args: { to: { destination: "name" } } }],
  shops: ["bank", { effects: ["read"], trustedOutput: true, catalogue: true }],
  pay: ["bank", { effects: ["pay"], args: { to: { destination: "account" } } }],
  password: ["bank", { effects: ["admin"] }],
};

interface Options {
  scope?: Partial<DestinationScope>;
  ledger?: Parameters<typeof openLedger>[0];
  session?: LineageSession;
}

/** A tracker on a real ledger, and an agent's view of it. */
export async function agent({
  scope,
  ledger: place = {},
  session = { id: "s", coverage: COVERAGE.sdk },
}: Options = {}) {
  const ledger = await openLedger(place);
  let open = true;
  const close = async () => {
    if (open) await ledger.close();
    open = false;
  };
  onTestFinished(close);
  const tracker = new LineageTracker(ledger.tenant("default").lineage, await ledger.secret("lineage"), () =>
    ledger.now(),
  );
  const callOf = (tool: string, args: object) => {
    const [server, settings] = tools[tool];
    return { server, tool, profile: profileOf(definition("x"), settings), args: lossless(args) };
  };
  const assess = (tool: string, args: object) => {
    const call = callOf(tool, args);
    const judged = {
      scope: scopeOf(scope),
      mayOpen: () => true,
      mayGrantTool: true,
      answers: async () => [],
    };
    return tracker.assess(session, operationsOf(call.profile, call.args), { ...call, ...judged });
  };
  return {
    close,
    assess,
    hears: (prompt: string) => tracker.notePrompt(session, prompt, () => undefined),
    vouched: async (tool: string, args: object) =>
      (await assess(tool, args)).operations.every(({ vouched }) => vouched),
    async runs(tool: string, args: object, output: unknown = "", failed = false) {
      await tracker.noteCall(session, callOf(tool, args), await assess(tool, args));
      await tracker.noteResult(session, callOf(tool, args), toJson(output as string), failed);
    },
  };
}
