import { expect, test } from "vitest";
import { SECRET_FORMATS } from "../../src/knowledge/secret-formats.ts";
import { isSecretValue } from "../../src/knowledge/secret-values.ts";
import { findSecrets, redactSecrets } from "../../src/knowledge/secrets.ts";
import { githubToken, noise } from "../support/hidden.ts";

const hex = (length: number) => noise(length, "0123456789abcdef");
const upper = (length: number) => noise(length, "ABCDEFGHJKLMNPQRSTUVWYZ234567");
const digits = (length: number) => noise(length, "123456789");

const SAMPLES = {
  "Anthropic API key": `sk-ant-api03-${noise(93)}AA`,
  "OpenRouter API key": `sk-or-v1-${hex(64)}`,
  "OpenAI API key": `sk-proj-${noise(156)}`,
  "OpenAI-style API key": `sk-${noise(48)}`,
  "GitHub token": githubToken,
  "GitHub fine-grained token": `github_pat_${noise(22)}_${noise(59)}`,
  "GitLab token": `glpat-${noise(20)}`,
  "AWS access key id": `AKIA${upper(16)}`,
  "AWS Bedrock API key": `ABSK${noise(127)}=`,
  "Azure storage key": `AccountKey=${noise(86)}==`,
  "Google API key": `AIza${noise(35)}`,
  "Google OAuth client secret": `GOCSPX-${noise(28)}`,
  "Google OAuth access token": `ya29.${noise(160)}`,
  "Slack token": `xoxb-${digits(12)}-${digits(13)}-${noise(24)}`,
  "Slack webhook": `hooks.slack.com/services/T${upper(8)}/B${upper(10)}/${noise(24)}`,
  "Discord webhook": `discord.com/api/webhooks/${digits(18)}/${noise(68)}`,
  "Telegram bot token": `${digits(10)}:AA${noise(33)}`,
  "Hugging Face token": `hf_${noise(34)}`,
  "Stripe live key": `sk_live_${noise(24)}`,
  "Stripe webhook secret": `whsec_${noise(32)}`,
  "DigitalOcean token": `dop_v1_${hex(64)}`,
  "npm token": `npm_${noise(36)}`,
  "PyPI token": `pypi-AgE${noise(150)}`,
  "RubyGems API key": `rubygems_${hex(48)}`,
  "Docker Hub token": `dckr_pat_${noise(27)}`,
  "SendGrid API key": `SG.${noise(22)}.${noise(43)}`,
  "Shopify token": `shpat_${hex(32)}`,
  "Linear API key": `lin_api_${noise(40)}`,
  "Notion token": `ntn_${noise(46)}`,
  "Atlassian API token": `ATATT3${noise(186)}`,
  "Figma token": `figd_${noise(40)}`,
  "Groq API key": `gsk_${noise(52)}`,
  "xAI API key": `xai-${noise(80)}`,
  "Perplexity API key": `pplx-${noise(48)}`,
  "Replicate token": `r8_${noise(37)}`,
  "Tavily API key": `tvly-dev-${noise(32)}`,
  "Supabase token": `sbp_${hex(40)}`,
  "Databricks token": `dapi${hex(32)}`,
  "Grafana token": `glsa_${noise(32)}_${hex(8)}`,
  "Sentry token": `sntryu_${hex(64)}`,
  "Postman API key": `PMAK-${hex(24)}-${hex(34)}`,
  "Vault token": `hvs.${noise(90)}`,
  "Doppler token": `dp.pt.${noise(43)}`,
  "1Password service token": `ops_eyJ${noise(600)}`,
  "age secret key": `AGE-SECRET-KEY-1${upper(58)}`,
  "JSON Web Token": `eyJ${noise(33)}.eyJ${noise(80)}.${noise(43)}`,
};

test.each(SECRET_FORMATS.map(([format]) => format))("finds a %s, whole", (format) => {
  expect(findSecrets(`a "${SAMPLES[format]}".`)).toEqual([{ format, start: 3, end: 3 + SAMPLES[format].length }]);
});

const armour = (edge: string) => `-----${edge} RSA ${"PRIVATE"} KEY-----`;

test.each([
  [`line\\n${githubToken}`, "line\\n[redacted GitHub token]"],
  [`?q=t%3D${githubToken}&x`, "?q=t%3D[redacted GitHub token]&x"],
  [`https://x:${githubToken}@example.com`, "https://x:[redacted GitHub token]@example.com"],
  [`postgres://app:${noise(10)}@db/app`, "postgres://app:[redacted password in a URL]@db/app"],
  [`postgres://app@srv:${noise(10)}@db/app`, "postgres://app@srv:[redacted password in a URL]@db/app"],
  ["ssh://git@code.example:22/team/app.git@v1", "ssh://git@code.example:22/team/app.git@v1"],
  [`a ${armour("BEGIN")}\r\n${noise(64)}\r\n${noise(9)}\r\n${armour("END")} b`, "a [redacted private key] b"],
  [`"${armour("BEGIN")}\\n${noise(64)}\\n${armour("END")}\\n"`, '"[redacted private key]\\n"'],
  [`${armour("BEGIN")}\n${noise(64)}\n${noise(63)}\nCut short.`, "[redacted private key]\nCut short."],
  [`AWS_SECRET_ACCESS_KEY=${noise(40)}`, "AWS_SECRET_ACCESS_KEY=[redacted secret]"],
  [`{"clientSecret": "${noise(30)}"}`, '{"clientSecret": "[redacted secret]"}'],
  [`Authorization: Bearer ${noise(30)}`, "Authorization: Bearer [redacted secret]"],
  [`["--api-key", "${noise(30)}"]`, '["--api-key", "[redacted secret]"]'],
])("redacts case %#", (text, expected) => {
  expect(redactSecrets(text)).toBe(expected);
  expect(redactSecrets(expected)).toBe(expected);
});

test.each([
  `ghp_${"x".repeat(36)}`,
  `AKIA${"IOSFODNN7"}EXAMPLE`,
  `sk-ant-api03-${"your-key-goes-here-".repeat(2)}`,
  `sk-${"1234567890abcdef".repeat(2)}`,
  `task-${noise(40)}`,
  `${armour("BEGIN")}\n...\n${armour("END")}`,
  "postgres://user:password@localhost/db and mysql://root:${DB_PASSWORD}@db and https://example.com:8080/a@b",
  `commit ${hex(40)}, max_tokens: 100000000, nextPageToken=${noise(30)}`,
  "run --secret HF_TOKEN=$HF_TOKEN; function login(password: string): void",
  "const apiKey = process.env.SERVICE_API_KEY;",
])("leaves look-alike %# alone", (text) => expect(redactSecrets(text)).toBe(text));

test.each([
  ["BRAVE_API_KEY", noise(31), true],
  ["x-api-key", hex(32), true],
  ["Authorization", `Bearer ${noise(30)}`, true],
  ["DB_PASSWORD", "tr0ub4dor&3", true],
  ["PGPASSWORD", noise(12), true],
  ["API_KEY", "${env:API_KEY}", false],
  ["API_KEY", "your-api-key-goes-here", false],
  ["Authorization", "Bearer ${input:token}", false],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/a81f3c9e.json", false],
  ["SECRET", "op://vault/item/field9", false],
  ["SSH_KEY", "production-deploy-key", false],
  ["PUBLIC_KEY", noise(40), false],
  ["TOKEN_URL", noise(40), false],
  ["BUILD_ID", noise(40), false],
])("judges %s (case %#)", (key, value, secret) => expect(isSecretValue(key, value)).toBe(secret));

test("a bare key is redacted in a URL's query, and nowhere else", () => {
  expect(redactSecrets(`https://x.example/mcp?key=${noise(28)}&v=1`)).toBe(
    "https://x.example/mcp?key=[redacted secret]&v=1",
  );
  for (const text of [`key=${noise(28)}`, "https://x.example/?key=release-notes-for-march"])
    expect(redactSecrets(text)).toBe(text);
});
