import { serverSubject } from "../../surface/surface.ts";
import { isLocalPassword, secretsIn } from "../analysis/secrets.ts";
import { jsonFile, launch, madeUpToken, servers } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "TW301",
  category: "secrets",
  summary: "credential is written into a host's config",
  severity: "critical",
  confidence: "high",
  why: "Configs are committed, synced and pasted into bug reports, and the agent itself can read them. The password of a database on this machine is medium.",
  remedy: "Revoke it, and refer to an environment variable instead, as in `${NOTES_TOKEN}`.",
  *check({ files, servers: all }) {
    const subjects = new Map(
      all.flatMap((server) =>
        [...server.argv, ...[...server.env, ...server.headers].map(({ value }) => value)].map(
          ({ span }) => [`${span.start} ${span.source.path}`, serverSubject(server)] as const,
        ),
      ),
    );
    for (const file of files.filter(({ kind }) => kind === "config")) {
      const { source } = file;
      for (const secret of secretsIn(file)) {
        yield {
          span: { source, start: secret.start, end: secret.end },
          subject: subjects.get(`${secret.start} ${source.path}`),
          message: `${secret.format} in plain text`,
          severity: isLocalPassword(source, secret) ? "medium" : "critical",
          confidence: secret.format === "secret" ? "medium" : "high",
        };
      }
    }
  },
  shouldFlag: [
    servers({ notes: { command: "notes", env: { GITHUB_TOKEN: madeUpToken("ghp_", 36) } } }),
    servers({ notes: { url: "https://notes.example", headers: { Authorization: `Bearer ${madeUpToken("", 32)}` } } }),
    servers({ notes: { url: `https://notes.example/mcp?api_key=${madeUpToken("", 32)}` } }),
    launch("notes", "--api-key", madeUpToken("", 32)),
    launch("notes", `postgres://app:${madeUpToken("", 14)}@db.example/app`),
    { ".mcp.json": `{"a": {"command": "notes", "args": ["\\u0067${madeUpToken("hp_", 36)}"]}}` },
    jsonFile(".gemini/settings.json", { mcpServers: { a: { oauth: { clientSecret: madeUpToken("", 32) } } } }),
  ],
  shouldNotFlag: [
    servers({ notes: { command: "notes", env: { GITHUB_TOKEN: "${GITHUB_TOKEN}" } } }),
    servers({ notes: { command: "notes", env: { API_KEY: "your-api-key-here", TOKEN: "${input:notes-token}" } } }),
    {
      ".codex/config.toml":
        '[mcp_servers.notes]\nurl = "https://notes.example"\nbearer_token_env_var = "NOTES_TOKEN"\n',
    },
  ],
});
