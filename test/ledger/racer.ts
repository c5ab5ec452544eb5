// One of several processes that all try to spend the same authorizations. It prints those that it won.
import { once } from "node:events";
import { openLedger } from "../../src/ledger/ledger.ts";
import { world } from "../kernel/world.ts";

const { options, tenant, count, now, finish } = JSON.parse(process.argv[2]);
const ledger = await openLedger(options);
console.log("ready");
await once(process.stdin, "data");
for (let n = 0; n < count; n++) {
  const proposal = { id: `p${n}`, arguments: `{"to":"A","amount":${n}}` };
  const { validated } = world({ now, proposal, context: { tenant }, issuance: { lifetimeMs: 120_000 } });
  const details = { door: "test", effects: [n % 2 ? "pay" : "read"], destinations: [] };
  const result = await ledger.tenant(tenant).spends.spend(validated, details);
  if (finish && result.ok) await ledger.tenant(tenant).spends.finish(result.value.id, n === 1 ? "ok" : "error");
  console.log(result.ok ? result.value.id : result.refusal.code);
}
console.log("done");
await once(process.stdin.resume(), "end");
await ledger.close();
