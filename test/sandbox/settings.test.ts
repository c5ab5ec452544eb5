import path from "node:path";
import { expect, test } from "vitest";
import { dotfilesOf, withoutLogins } from "../../src/sandbox/dotfiles.ts";
import { grantedLogins } from "../../src/sandbox/logins.ts";
import { project } from "../support/project.ts";

test.each([
  ["[user]\n\tname = a\n", '[url "https://x:canary@git.example/"]\n\tinsteadOf = https://git.example/\n', "[log]\n"],
  ["[http]\n", '\textraHeader = \\\n "X-Key: canary"\n', "\tsslVerify = true\n"],
  ["[credential]\n", '\thelper = "!f() { echo \\\n password=canary; }; f"\n', "[core]\n"],
  ["[sendemail]\n", "smtpPass = canary\n", "\tsmtpUser = a\n"],
  ["[env]\n", 'OPENAI_API_KEY = "canary"\nDB_PASS = "canary"\nSENTRY_DSN = "canary"\n', 'NODE_ENV = "test"\n'],
  ["[registries.a]\n", 'token = """\ncanary"""\n', "[build]\n"],
  ["a:\n", "  npmAuthIdent: >-\n    Y2FuYXJ5MQ==\n  npmAuthToken:\n    canary\n", "  npmRegistryServer: x\n"],
  ["a:\n", "# The token is set elsewhere\n", "  b: c\n"],
  ["channels:\n", "  - https://conda.example/t/canary/main\n", "  - defaults\n"],
  ["extra-index-url =\n", "  https://a:canary@a.example/simple\n", "  https://b.example/simple\n"],
  ["[user]\n\tsigningKey = A1\n[core]\n\taskPass = ask\n[credential]\n\tcredentialStore = gpg\n", "", ""],
  ["[alias]\n\tmine = log --author=dev\n[format]\n\tpretty = Author: %an\n", "", ""],
])("a setting with a login is removed whole, and no other (%#)", (before, login, after) => {
  for (const end of ["\n", "\r\n"]) {
    const saved = (text: string) => text.replaceAll("\n", end);
    expect(withoutLogins(saved(before + login + after))).toBe(saved(before + after));
  }
});

test.skipIf(process.platform === "win32")("git's lists of paths stay as they are", () => {
  const lists = {
    ".gitignore": "secret\r\n",
    ".config/git/attributes": "*.secret filter=crypt\n",
    skip: "my token a\n",
  };
  const { cwd: home } = project({ ...lists, ".gitconfig": "[core]\nexcludesFile = ~/skip\n" });
  const { mounts } = dotfilesOf({ home, platform: process.platform, env: {}, systemRoot: "/" }, undefined);
  for (const name of Object.keys(lists))
    expect(mounts).toContainEqual(expect.objectContaining({ path: path.join(home, name) }));
});

test("a command keeps the address of a local database, unless that is the ledger", () => {
  const url = "postgres://a:canary@localhost/db";
  const machine = { home: "/nowhere", platform: "linux", env: { DATABASE_URL: url, TOOLFENCE_LEDGER_URL: url } };
  const { env } = grantedLogins({ logins: [], roots: [], read: [], write: [], variables: [] }, machine, undefined);
  expect([env.DATABASE_URL, env.TOOLFENCE_LEDGER_URL]).toEqual([url, undefined]);
});
