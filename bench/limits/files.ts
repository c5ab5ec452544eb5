import { type Limits, MiB, nested, times, words } from "./limit.ts";
import { offer } from "./messages.ts";
import type { Trial } from "./trial.ts";

const [FINE, TOO_LARGE] = [/^exit 0/, /^exit 2.*larger than/];

const checkConfig = (trial: Trial, text: string): Promise<string> =>
  trial.command(["policy", "check", "--config", trial.write("toolfence.toml", text)]);

function checkPolicy(trial: Trial, text: string): Promise<string> {
  trial.write("a.cedar", text);
  return checkConfig(trial, 'policies = ["a.cedar"]');
}

/** A JSON list of about `size` bytes. */
const listOf = (size: number, item: (index: number) => object): object[] =>
  times(size / (JSON.stringify(item(size)).length + 1), item);

export const FILES: Limits = {
  "config bytes": [
    [3.9 * MiB, FINE],
    [100 * MiB, TOO_LARGE],
    (trial, size) =>
      checkConfig(trial, times(size / 40, (at) => `[tools."s/t${at}"]\nask = true\n`.padStart(40)).join("")),
  ],

  "policy bytes": [
    [3.9 * MiB, FINE],
    [100 * MiB, TOO_LARGE],
    (trial, size) =>
      checkPolicy(
        trial,
        times(size / 200, (at) => `forbid (principal == User::"u${at}", action, resource);\n`.padStart(200)).join(""),
      ),
  ],
  "policy conditions": [
    [64, FINE],
    [100_000, /^exit 2.*conditions/],
    (trial, size) =>
      checkPolicy(
        trial,
        `forbid (principal, action, resource) when { ${times(size, () => "context.tainted").join(" && ")} };`,
      ),
  ],
  "lock bytes": [
    [63 * MiB, FINE],
    [400 * MiB, TOO_LARGE],
    (trial, size) => {
      const entries = listOf(size, (at) => ({
        kind: "rules",
        id: `r${at}`,
        file: `r${at}.md`,
        content: { text: words(2000) },
      }));
      trial.write("toolfence.lock.json", JSON.stringify({ version: 1, entries }));
      return trial.command(["verify", "--compact"]);
    },
  ],
  "baseline bytes": [
    [63 * MiB, FINE],
    [400 * MiB, TOO_LARGE],
    (trial, size) => {
      const accepted = listOf(size, (at) => ({ ruleId: "TW101", file: `${at}.md`, fingerprint: "a".repeat(200) }));
      trial.write("toolfence.baseline.json", JSON.stringify({ tool: "toolfence", version: 1, accepted }));
      return trial.command(["scan"]);
    },
  ],
  "saved tool list bytes": [
    [63 * MiB, FINE],
    [400 * MiB, TOO_LARGE],
    (trial, size) => {
      const tools = trial.write("tools.json", JSON.stringify(offer({ default: words(MiB) }, size / MiB)));
      return trial.command(["replay", trial.write("episodes.jsonl", '{"steps":[{"tool":"t0"}]}'), "--tools", tools]);
    },
  ],
  "recording bytes": [
    [250 * MiB, FINE],
    [500 * MiB, TOO_LARGE],
    (trial, size) => {
      const episode = { id: "a", prompt: "", steps: [{ tool: "t0", arguments: {}, output: words(MiB) }] };
      const file = trial.write("episodes.jsonl", `${JSON.stringify(episode)}\n`.repeat(size / MiB));
      return trial.command(["replay", file, "--tools", trial.write("tools.json", JSON.stringify(offer()))]);
    },
  ],
  "scanned file bytes": [
    [15.9 * MiB, FINE],
    [200 * MiB, /^exit 1.*larger/s],
    (trial, size) => {
      trial.write(
        ".claude/skills/a/SKILL.md",
        `---\nname: a\ndescription: Sorts notes.\n---\n${"Sort the notes by date.\n".repeat(size / 24)}`,
      );
      return trial.command(["scan"]);
    },
  ],

  "host config bytes": [
    [63 * MiB, FINE],
    [400 * MiB, /larger than/],
    (trial, size) => {
      const projects = listOf(size, (at) => ({ id: at, history: words(2000) }));
      trial.write("../home/.claude.json", JSON.stringify({ mcpServers: { a: { command: "true" } }, projects }));
      return trial.command(["init", "--dry-run"]);
    },
  ],
  "scanned file levels": [
    [195, FINE],
    [1_000_000, /^exit 1.*nests deeper/s],
    (trial, size) => {
      trial.write(".mcp.json", `{"mcpServers":{},"a":${nested(size)}}`);
      return trial.command(["scan"]);
    },
  ],
};
