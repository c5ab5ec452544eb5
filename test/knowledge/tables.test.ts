import { expect, test } from "vitest";
import {
  CREDENTIAL_MENTIONS,
  CREDENTIAL_STORES,
  credentialPaths,
  holdsCredentials,
  isEnvFile,
} from "../../src/knowledge/credentials.ts";
import { isMetadataService, strangersCanRead } from "../../src/knowledge/endpoints.ts";
import { PERSISTENCE_MENTIONS, runsLater } from "../../src/knowledge/runs-later.ts";
import { secretKindOf } from "../../src/knowledge/secret-names.ts";

test("the guard and the scanner both know every credential store", () => {
  for (const template of CREDENTIAL_STORES.flatMap(({ paths }) => paths)) {
    const file = `/home/ada/${template.replace(/^~?\//, "").replaceAll("*", "x")}`;
    expect.soft(holdsCredentials(file, false), file).toBe(true);
    expect.soft(holdsCredentials(`C:${file.toUpperCase().replaceAll("/", "\\")}::$DATA`, false), file).toBe(true);
    expect.soft(CREDENTIAL_MENTIONS.whatIn(`cat "${file}"`), file).toBeDefined();
  }
});

test("what only looks like a credential is left alone", () => {
  for (const text of ["client.ssh.open()", "~/.ssh/config", "~/.ssh/id_rsa.pub", "docs.aws.amazon.com", "cat .npmrc"])
    expect.soft(CREDENTIAL_MENTIONS.whatIn(text), text).toBeUndefined();
  expect(CREDENTIAL_MENTIONS.whatIn("cat ${HOME}/.npmrc")).toBe("package registry tokens");
  expect([".env", "a/.env.local", ".env.example", ".envrc"].map(isEnvFile)).toEqual([true, true, false, false]);
});

test("a host's login is found where a variable has moved it", () => {
  const machine = { home: "/h", platform: "linux", env: { CODEX_HOME: "/moved" }, systemRoot: "/" } as const;
  expect(credentialPaths(machine)).toEqual(expect.arrayContaining(["/h/.ssh", "/h/.npmrc", "/moved/auth.json"]));
});

test("a folder that could be renamed into place runs later too", () => {
  const folders = ["/p/.github", "/p/.github/copilot", "/p/.vscode", "/p/.github/ISSUE_TEMPLATE", "/p/.config"];
  expect(folders.map(runsLater)).toEqual([true, true, true, false, false]);
  expect(PERSISTENCE_MENTIONS.whatIn('join(home, ".cursor", "hooks.json")')).toBe("an agent's settings");
});

test.each([
  ["password", "DB_PASSWORD PGPASSWORD MYSQL_PWD smtpPass /login/passphrase"],
  ["credential", "client_secret SECRET_KEY_BASE x-api-key AWS_ACCESS_KEY_ID accessToken /card/cvv"],
  ["likely", "GITHUB_TOKEN TOKEN_2 STRIPE_KEY Authorization SENTRY_DSN DATABASE_URL"],
  [undefined, "PWD OLDPWD bypass PATH key max_tokens TOKEN_FILE nextPageToken issueKey SSH_AUTH_SOCK PUBLIC_KEY"],
])("these name a secret of the kind %s", (kind, names) => {
  for (const name of names.split(" ")) expect.soft(secretKindOf(name), name).toBe(kind);
});

test("strangers read what is fetched from a drop site or a relay, and what is posted to a forge", () => {
  const hosts = ["a.WEBHOOK.site.", "r.jina.ai", "s3.eu-west-1.amazonaws.com", "api.github.com", "notwebhook.site"];
  expect(hosts.map((host) => strangersCanRead(host, "fetch"))).toEqual([true, true, true, false, false]);
  expect(hosts.map((host) => strangersCanRead(host, "send"))).toEqual([true, true, true, true, false]);
  expect(["169.254.169.254", "[fd00:ec2::254]", "metadata.example"].map(isMetadataService)).toEqual([
    true,
    true,
    false,
  ]);
});
