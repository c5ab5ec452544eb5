import { isLocalPassword, secretsIn } from "../analysis/secrets.ts";
import { madeUpToken, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

/** Documents are full of made-up ones, and these have no form that tells the real from the invented. */
const OFTEN_INVENTED = /^(?:password in a URL|JSON Web Token)$/;

export default defineRule({
  id: "TW302",
  category: "secrets",
  summary: "credential is written into a file",
  severity: "high",
  confidence: "high",
  why: "Everyone who gets the extension gets the credential, and so does every model that reads the file. A password in a URL and a JSON Web Token are medium, because examples are full of invented ones.",
  remedy: "Revoke it, remove it from the file and its history, and read it from the environment.",
  *check({ files }) {
    for (const file of files.filter(({ kind }) => kind !== "config")) {
      const { source } = file;
      for (const secret of secretsIn(file)) {
        if (isLocalPassword(source, secret)) continue;
        const doubt = OFTEN_INVENTED.test(secret.format) ? ({ severity: "medium", confidence: "low" } as const) : {};
        yield {
          span: { source, start: secret.start, end: secret.end },
          message: `${secret.format} in plain text`,
          ...doubt,
        };
      }
    }
  },
  shouldFlag: [
    script("sync.py", `TOKEN = "${madeUpToken("ghp_", 36)}"`),
    skill(`Sign in with ${madeUpToken("hf_", 34)}.`),
    { ".env": `NPM_TOKEN=${madeUpToken("npm_", 36)}\n` },
  ],
  shouldNotFlag: [script("sync.py", 'TOKEN = os.environ["GITHUB_TOKEN"]'), skill(`Set it to ghp_${"x".repeat(36)}.`)],
});
