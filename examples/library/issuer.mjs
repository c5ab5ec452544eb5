// Authorizes a payment here, and has it carried out by another process.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readKeys, toPortable, unwrap } from "toolfence/kernel";
import { authorize } from "./host.mjs";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "payments-"));
const [keysFile, ledgerFile] = ["keys.json", "ledger.db"].map((name) => path.join(folder, name));
// With no folder, these are the keys that `toolfence keys` manages.
const { signingKey, publicKeys } = readKeys(folder);
fs.writeFileSync(keysFile, JSON.stringify(publicKeys));

const { authorization, expected } = unwrap(authorize('{"to":"landlord","cents":90000}', Date.now()));
const token = unwrap(toPortable(authorization, "payments", signingKey));

function send(label, text) {
  const executor = path.join(import.meta.dirname, "executor.mjs");
  const answer = execFileSync(process.execPath, [executor, keysFile, ledgerFile], {
    input: JSON.stringify({ token, text }),
    encoding: "utf8",
  });
  console.log(`${label}: ${answer.trim()}`);
}

send("changed on the way", expected.request.text.replace("landlord", "stranger"));
send("as authorized", expected.request.text);
send("replayed to a new process", expected.request.text);

fs.rmSync(folder, { recursive: true });
