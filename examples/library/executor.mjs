// Holds the bank's credentials and trusts only the issuer's public keys. Started by issuer.mjs.
import fs from "node:fs";
import { createVerifier, openStore } from "toolfence/verifier";

const [keysFile, ledgerFile] = process.argv.slice(2);
const { token, text } = JSON.parse(fs.readFileSync(0, "utf8"));
const store = await openStore({ file: ledgerFile });
const verifier = createVerifier({ keys: JSON.parse(fs.readFileSync(keysFile, "utf8")), audience: "payments", store });

const call = { server: "bank", tool: "transfer", arguments: text, tenant: "default" };
const result = await verifier.execute(token, call, ({ to, cents }) => `paid ${cents} to ${to}`);

console.log(result.ok ? result.value : result.refusal.code);
await store.close();
