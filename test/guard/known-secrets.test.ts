import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { KnownSecrets } from "../../src/guard/content/known-secrets.ts";
import { SecretMatcher } from "../../src/guard/content/secret-matcher.ts";
import { holdsCredentials, isEnvFile, isPublicPem } from "../../src/knowledge/credentials.ts";
import { secretsAmong, variablesIn } from "../../src/knowledge/env-file.ts";
import { project } from "../support/project.ts";

const VALUE = "r8Kd2Wq7Zp4Xn6Vb1Tm9";
const secretsIn = (text: string) => secretsAmong(variablesIn(text), true).map(([, value]) => value);

describe("env files", () => {
  it("are read when saved in UTF-16", () =>
    expect(secretsIn(String(Buffer.from(`\uFEFFAPI_KEY=${VALUE}\r\n`, "utf16le")))).toEqual([VALUE]));

  it.each(
    ".env .env.local .ENV .env-prod .env_old .env~ production.env deploy/app.env .dev.vars .dev.vars.staging env.local".split(
      " ",
    ),
  )("%s is one", (name) =>
    expect([isEnvFile(`/p/${name}`), holdsCredentials(`/p/${name}`, true)]).toEqual([true, true]),
  );

  it.each(
    `.env.example .env-sample .env.local.example .env.example.docker example.env .dev.vars.example process.env src/env.ts
     .env/bin/python .env-py3/lib/site.py environment.yml`.split(/\s+/),
  )("%s is none", (name) => expect(holdsCredentials(`/p/${name}`, true)).toBe(false));

  it.each([
    `KEY=${VALUE}`,
    `\uFEFFAPI_KEY=${VALUE}\r\nPORT=3000\r\n`,
    `export db_password = "${VALUE}" # the real one`,
    `TOKEN='${VALUE}'`,
    `TOKEN=${VALUE}   # comment`,
    `# STRIPE_SECRET=${VALUE}`,
    `SENDGRID=${VALUE}`,
    `## TOKEN=${VALUE};`,
    `declare -x TOKEN="${VALUE}"`,
    `$env:TOKEN = "${VALUE}"`,
    `A="left open\nTOKEN=${VALUE}\nB="b"`,
    `TOKEN="${VALUE}\nB="b"`,
    `TOKEN=\${TOKEN:-${VALUE}}`,
    `API_KEYS=9fK2mQ7xL4pZ8wB3nV6c,${VALUE}`,
    `BASIC_AUTH=admin:${VALUE}`,
    `MYSQL_DSN=app:${VALUE}@tcp(db:3306)/shop`,
    `GOOGLE_CREDENTIALS={"type":"user","token_uri":"https://example.com/","client_secret":"${VALUE}"}`,
    `ALERT_WEBHOOK_URL=https://hooks.example.com/in/${VALUE}`,
    `NODE_URL=https://eth.example.com/v2/${VALUE}`,
    `  password: ${VALUE}`,
    `{\n  "client_secret": "${VALUE}",\n}`,
    `//registry.npmjs.org/:_authToken=${VALUE}`,
    `DATABASE_URL=postgres://app:${VALUE}@db.internal:5432/shop`,
    `SENTRY_DSN=https://${VALUE}@o1.ingest.sentry.io/2`,
    `CONNECTION="Server=db;User Id=sa;Password=${VALUE};"`,
    `PRIVATE_KEY="-----BEGIN PRIVATE KEY-----\n${VALUE}\n-----END PRIVATE KEY-----"`,
  ])("give the secret in %j", (text) => expect(secretsIn(text)).toContain(VALUE));

  it.each(["Tr0ub4dor&3", "$x9{Lq>7w#Rv", "correct horse battery staple", "winter-Garden-2031", "%Zk41pqTT7a"])(
    "give the password %s",
    (password) => expect(secretsIn(`DB_PASSWORD='${password}'`)).toEqual([password]),
  );

  it("give no ordinary value, whatever its name", () => {
    const text = `HOST=localhost\nDEBUG=true\nPORT=3000\nNODE_ENV=development\nDB_PASSWORD=postgres\nREDIS_PASSWORD=password
      AUTH_ENABLED=true\nSECRET_BACKEND=database\nTOKEN_TTL=86400000\nJWT_SECRET=dev-secret-key\nAPI_KEY=your-key-here
      SECRET_KEY=changeme\nPASSWORD=\${DB_PASSWORD}\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/app_development
      POSTGRES_USER=shopfront_owner\nPOSTGRES_PASSWORD=shopfront_owner\nKEY_FILE=./certs/server.key\nAWS_REGION=eu-central-1
      NEXT_PUBLIC_MAPS_KEY=${VALUE}\nGITHUB_CLIENT_ID=${VALUE}\nMODEL=claude-sonnet-4-5-20250929\nAPI_URL=https://api.example.com/v1
      PASSWORD_HASHER=argon2id\nSECRET_PROVIDER=aws-secrets-manager\nAUTH_URL=http://localhost:3000/api/auth\nCACHE_KEY=app_cache_v2
      PASSWORD_RESET_URL=/account/reset-password\nPASSWORD_RESET_SUBJECT="Reset your login"\nSMTP_FROM=no-reply@example.com
      SHEET_URL=https://docs.example.com/d/${VALUE}/edit\nWEBHOOK_URL=https://${VALUE}.tunnel.example.com/hooks`;
    expect(secretsIn(text)).toEqual([]);
  });

  it("take from a process's variables only those that are named like secrets", () => {
    const known = new KnownSecrets([], {
      DEPLOY_TOKEN: VALUE,
      WINDOW_HANDLE: "9fK2mQ7xL4pZ8wB3nV6c",
      PWD: "/home/dev/app2",
    });
    expect(known.mask(`${VALUE} 9fK2mQ7xL4pZ8wB3nV6c /home/dev/app2`)).toBe(
      "[masked by Toolfence: DEPLOY_TOKEN] 9fK2mQ7xL4pZ8wB3nV6c /home/dev/app2",
    );
  });

  it("are found at any depth, outside dependencies, and their values stay known after they go", () => {
    const { cwd, write } = project({ "node_modules/x/.env": "TOKEN=9fK2mQ7xL4pZ8wB3nV6c" });
    const redacted = () => new KnownSecrets([cwd], {}).redact(`${VALUE} 9fK2mQ7xL4pZ8wB3nV6c`);
    expect(redacted()).toContain(VALUE);
    const file = write("apps/web/.env.local", `TOKEN=${VALUE}`);
    expect(redacted()).toBe("[redacted TOKEN] 9fK2mQ7xL4pZ8wB3nV6c");
    fs.rmSync(file);
    expect(redacted()).not.toContain(VALUE);
  });
});

it("a PEM file is public only if all its blocks are", () => {
  const pem = (label: string) => `-----BEGIN ${label}-----\nAAAA\n-----END ${label}-----\n`;
  expect(isPublicPem(pem("CERTIFICATE") + pem("RSA PUBLIC KEY"))).toBe(true);
  for (const text of ["", "a3f9", pem("CERTIFICATE") + pem("EC PRIVATE KEY")]) expect(isPublicPem(text)).toBe(false);
});

describe("a known secret", () => {
  const percent = (text: string) => Buffer.from(text).toString("hex").replace(/../g, "%$&");
  const encodings: Record<string, (text: string) => string> = {
    plain: (text) => text,
    JSON: JSON.stringify,
    hex: (text) => Buffer.from(text).toString("hex"),
    "spaced hex": (text) => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "$& "),
    base64: (text) => Buffer.from(text).toString("base64"),
    "wrapped base64": (text) => Buffer.from(text).toString("base64").replace(/.{7}/g, "$&\n"),
    base64url: (text) => Buffer.from(text).toString("base64url"),
    "base64 in a query": (text) => encodeURIComponent(Buffer.from(text).toString("base64")),
    percent: encodeURIComponent,
    "percent throughout": percent,
    form: (text) => String(new URLSearchParams({ text })),
  };
  const secret = fc.stringMatching(/^[A-Za-z\d]{4}[ -~é]{0,12}[A-Za-z\d]{4,20}$/, { size: "medium" });

  it.each(Object.keys(encodings))("is found in %s, wherever it starts", (name) => {
    const around = fc.stringMatching(/^[a-z =]{0,5}$/);
    fc.assert(
      fc.property(secret, around, around, (value, before, after) => {
        expect(new SecretMatcher([["KEY", value]]).find(`q=${encodings[name](before + value + after)}`)).not.toEqual(
          [],
        );
      }),
    );
  });

  it("is found in a host's name, and masked whole in percent form", () => {
    const known = new KnownSecrets([], { API_KEY: VALUE });
    expect(known.find(`${VALUE.toLowerCase().replace(/.{10}/, "$&.")}.drop.invalid`)).toHaveLength(1);
    expect(known.mask(`a ${percent(VALUE)} b`)).toBe("a [masked by Toolfence: API_KEY] b");
    expect(known.mask([new Map([[VALUE, true]])])).toEqual([new Map([["[masked by Toolfence: API_KEY]", true]])]);
  });

  it("is not mistaken for words that resemble it", () => {
    const matcher = new SecretMatcher([["DB_PASSWORD", "Summer2031!"]]);
    expect(matcher.find("summer 2031! Summer-2031 summer2031")).toEqual([]);
  });
});
