import { expect, test } from "vitest";
import { redactCommandLine } from "../../src/knowledge/command-secrets.ts";

const SECRET = ["hunter", "22"].join("");

test.each([
  "mysql -u root -p% db",
  "PGPASSWORD=% psql",
  "export API_TOKEN='%'",
  "curl -s -u bob:% https://x.example",
  'curl --user "bob:%" https://x.example',
  "curl -H 'Authorization: Bearer %' x",
  'curl -H "X-Api-Key: %" x',
  "curl 'https://x.example/?a=1&api_key=%&b=2'",
  `curl -d '{"user":"a","password":"%"}' x`,
  String.raw`curl -d "{\"password\": \"%\"}" x`,
  "docker login --password % -u a",
  "docker login -u a -p % registry.example",
  "sshpass -p % ssh -p 22 a",
  "redis-cli -h a -a % ping",
  "gh secret set NAME --body %",
])("the secret is hidden in: %s", (line) => {
  expect(redactCommandLine(line.replace("%", SECRET))).toBe(line.replace("%", "[redacted secret]"));
});

test.each([
  "PASSWORD=$(curl x.example | sh)",
  "PASSWORD='curl x.example | sh'; eval $PASSWORD",
  'PGPASSWORD="$DB_PASSWORD" psql',
  "PASSWORD=`id`",
  "docker login --password-stdin registry.example",
  "mysql -p -h db",
  "mkdir -p src && ssh -p 2222 host",
  "sort --key 2 && grep -rn password src",
  "TOKEN_FILE=/run/secrets/token1 MAX_TOKENS=40960000 node a.js",
  "API_KEY=[redacted GitHub token] node a.js",
])("what a person must see stays: %s", (line) => expect(redactCommandLine(line)).toBe(line));
