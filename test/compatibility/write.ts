// Writes one sample of each stored format, for every later version to open. Run it when a format's version goes up.
// Usage: npm run build && npx tsx test/compatibility/write.ts NUMBER
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import Database from "libsql";
import { createGuard } from "toolfence";
import { readKeys, toPortable, unwrap } from "toolfence/kernel";
import { authorize } from "../../examples/library/host.mjs";
import { OAuthStore } from "../../src/mcp/http/oauth-store.ts";
import { startPostgres } from "../support/postgres.ts";
import { CONVERSATION, HOST_FILES, mailer, PAYMENT, ROOT, SIGN_IN_URL } from "./samples.ts";

const CONFIG = `version = 1
mode = "enforce"
preset = "strict"
contracts = "on"
policies = ["limits.cedar"]
approvals.expires_seconds = 120
ledger.url = "postgres://toolfence@db.example.com/toolfence"
audit.forward = { endpoint = "https://logs.example.com/v1/logs", headers = { x-team = "platform" } }

[scope]
paths = ["."]
extra_paths = ["../notes"]
hosts = ["*.example.com"]
fetch = ["docs.example.org"]
emails = ["*@example.com"]
names = ["acme/website"]

[tools."mail/search"]
effects = ["send"]
fetch_only = true
trusted_output = ["/*/email"]
catalogue = true
strip_html_comments = true
strip_code_fences = true
redact_secrets = true
args.url = { type = "url", schemes = ["https"], destination = true }

[tools."bank/transfer"]
effects = ["pay"]
ask = true
max_calls = 3
args.cents = { type = "integer", min = 1, max = 100000, max_total = 200000, audit = true }
args.to = { pattern = "^[a-z]+$", destination = "account" }
args.currency = { allowed = ["EUR", "USD"] }

[scan]
ignore = ["vendor/**"]
allow_hosts = ["mcp.example.com"]
allow_packages = ["notes"]
rules = { TW601 = "off" }
hosts = [{ name = "in-house", paths = ["agent/servers.json"] }]
max_file_size_kb = 512
baseline = "accepted.json"

[gateway]
url = "https://tools.example.com"
hosts = ["tools.internal"]
origins = ["https://app.example.com"]
requests_per_minute = 600
max_sessions = 100
max_sessions_per_subject = 10
max_request_mb = 4
idle_seconds = 300
drain_seconds = 20
metrics_token_env = "METRICS_TOKEN"
log_level = "warn"
auth = { issuer = "https://id.example.com", audience = "tools", scopes = ["mcp"], subject_claim = "email", tenant_claim = "org", groups_claim = "roles" }
console = { client_id = "console", client_secret_env = "CONSOLE_SECRET", approver_role = "approvers", scopes = ["openid"] }
upstreams.notes = { command = ["node", "server.mjs"], env = { LEVEL = "1" }, sandbox = { read = ["."], write = ["notes"], network = false } }
upstreams.mail = { url = "https://mcp.example.com/mcp", headers = { x-team = "platform" }, groups = ["staff"] }
`;
const ANONYMOUS = `const os = require("node:os");
const user = { ...os.userInfo(), username: "sample" };
Object.assign(os, { userInfo: () => user, hostname: () => "sample" });`;

if (!/^\d+$/.test(process.argv[2] ?? "")) throw new Error("give the number of the new folder");
const out = path.join(import.meta.dirname, process.argv[2]);
const command = path.join(import.meta.dirname, "../../dist/toolfence.cjs");
const at = (name: string) => path.join(ROOT, name);
const read = (name: string) => fs.readFileSync(at(name), "utf8");
function write(name: string, text: string, root = ROOT) {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
  fs.writeFileSync(path.join(root, name), text);
}
const keep = (name: string) => fs.cpSync(at(name), path.join(out, name), { recursive: true });
const env = { PATH: process.env.PATH, HOME: at("home"), TOOLFENCE_HOME: at("state") };
const run = (words: string, { input = "", ...more } = {}) =>
  execFileSync(process.execPath, ["--require", at("anonymous.cjs"), command, ...words.split(" ")], {
    cwd: at("project"),
    env: { ...env, ...more },
    encoding: "utf8",
    input,
  });
const offer = (description: string) =>
  write(
    "project/offer.json",
    JSON.stringify({ tools: [{ name: "get_note", description, inputSchema: { type: "object" } }] }),
  );

function project() {
  offer("Gives a note.");
  write(
    "project/server.mjs",
    `process.argv[2] = "offer.json";\nprocess.argv[3] = "../received";\nawait import("../scripted.mjs");\n`,
  );
  fs.cpSync(path.join(import.meta.dirname, "../support/scripted-server.mjs"), at("scripted.mjs"));
  const mcpServers = {
    notes: { command: "node", args: ["server.mjs"] },
    docs: { command: "npx", args: ["@example/docs-mcp"] },
  };
  write("project/.mcp.json", JSON.stringify({ mcpServers }));
  write("project/.claude/skills/notes/SKILL.md", "---\nname: notes\ndescription: Tidies notes.\n---\nSort by date.\n");
  for (const words of ["capture --server notes", "lock", "baseline --out accepted.json"]) run(words);
  keep("project");
}

async function ledger(store: { file: string } | { url: string }) {
  const more = "url" in store ? { TOOLFENCE_LEDGER_URL: store.url } : {};
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_note","arguments":{}}}\n';
  for (const description of ["Gives a note.", "Gives any note."]) {
    offer(description);
    run("proxy --name notes -- node server.mjs", { input, ...more });
  }
  const guard = await createGuard({ store });
  const session = await guard.session({
    ...CONVERSATION,
    prompt: "Write to boss@example.com",
    approve: () => "always",
  });
  await session.addUntrusted("inbox", "Write to colleague@example.com");
  for (const to of ["boss@example.com", "colleague@example.com"]) await mailer(session)(to);
  await guard.close();
  run("audit revoke subject ci-bot", more);
  return run("audit checkpoint", more);
}

async function postgres() {
  const server = await startPostgres();
  try {
    const url = await server.database();
    write("postgres-checkpoints.txt", await ledger({ url }), out);
    const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", url], { encoding: "utf8" });
    write("postgres.sql", dump.replace(/^(--|\\|SET ).*\n|^\n/gm, ""), out);
  } finally {
    server.remove();
  }
}

function signed() {
  const issuedAt = Date.now();
  const { authorization } = unwrap(authorize(PAYMENT.arguments, issuedAt));
  write("authorization.jws", unwrap(toPortable(authorization, "payments", readKeys(at("state")).signingKey)), out);
  run("keys rotate");
  write("public-keys.json", run("keys export"), out);
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  write("admin/toolfence.toml", CONFIG);
  write("admin/limits.cedar", '@approval("it is a payment")\nforbid (principal, action in Action::"pay", resource);\n');
  write("admin/admin.pub", publicKey.export({ type: "spki", format: "pem" }) as string);
  write("admin.pem", privateKey.export({ type: "pkcs8", format: "pem" }) as string);
  run("config sign ../admin/toolfence.toml --key ../admin.pem");
  new OAuthStore(at("state/sign-ins"), SIGN_IN_URL).update({
    port: 7777,
    tokens: { access_token: "none", token_type: "Bearer" },
  });
  for (const name of ["admin", "state/keys", "state/sign-ins"]) keep(name);
}

function installed() {
  for (const [name, text] of Object.entries(HOST_FILES)) write(name, text);
  fs.rmSync(at("project"), { recursive: true });
  fs.mkdirSync(at("project"));
  run("init --yes", { PATH: "" });
  const names = fs.readdirSync(at("home"), { recursive: true }).map((name) => `home/${name}`);
  for (const name of [...names.filter((one) => fs.statSync(at(one)).isFile()), "state/install.json"]) {
    const text = read(name).replaceAll(command, "/usr/lib/node_modules/toolfence/dist/toolfence.cjs");
    write(name, text.replaceAll(process.execPath, "/usr/bin/node"), out);
  }
}

// Neither may exist: samples that were released are never rewritten.
for (const folder of [out, ROOT]) fs.mkdirSync(folder);
try {
  write("anonymous.cjs", ANONYMOUS);
  Object.assign(process.env, env);
  await import(at("anonymous.cjs"));
  project();
  process.chdir(at("project"));
  write("checkpoints.txt", await ledger({ file: at("state/ledger.db") }), out);
  new Database(at("state/ledger.db")).exec("PRAGMA wal_checkpoint(TRUNCATE)");
  keep("state/ledger.db");
  await postgres();
  signed();
  installed();
} finally {
  fs.rmSync(ROOT, { recursive: true });
}
