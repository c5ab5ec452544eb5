// One payment through every stage, then three attempts that go nowhere.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { openStore, unwrap, validate } from "toolfence/kernel";
import { authorize, boundary } from "./host.mjs";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "payments-"));
const store = await openStore({ file: path.join(folder, "ledger.db") });
const show = (label, result) => console.log(`${label}: ${result.ok ? result.value : result.refusal.code}`);

const { authorization, expected } = unwrap(authorize('{"to":"landlord","cents":90000}', store.now()));
const validated = unwrap(validate(boundary, authorization, expected, store.now()));

function pay() {
  const { to, cents } = JSON.parse(expected.request.text);
  return `paid ${cents} to ${to}`;
}

show("the payment", await store.execute(validated, pay));
show("the same authorization again", await store.execute(validated, pay));
show("another payee", authorize('{"to":"stranger","cents":90000}', store.now()));
show("a larger sum", authorize('{"to":"landlord","cents":900000}', store.now()));

await store.close();
fs.rmSync(folder, { recursive: true });
