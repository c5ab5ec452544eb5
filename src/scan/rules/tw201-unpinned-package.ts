import { launchesIn } from "../analysis/packages.ts";
import { hook, launch } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const EXACT = {
  npm: /^@[v=]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/,
  pypi: /^ ?(?:===?|@) ?v?\d[\w.+!-]*$/,
  image: /@sha256:|^:[\w-]{0,20}?v?\d+\.\d+\.\d+/,
};

export default defineRule({
  id: "TW201",
  category: "supply-chain",
  summary: "package is fetched without an exact version",
  severity: "medium",
  confidence: "high",
  why: "The host fetches whatever was published last, each time it starts, and runs it with your privileges. The code you reviewed need not be the code that runs tomorrow.",
  remedy: "Name an exact version, or an image's digest, and raise it on purpose.",
  *check(surface) {
    for (const { from, registry, version, name, spec, span, subject } of launchesIn(surface)) {
      if (from !== "registry" || EXACT[registry].test(version) || spec.includes("\0")) continue;
      yield { span, subject, packageName: name, message: `${quote(spec)} can change from one start to the next` };
    }
  },
  shouldFlag: [
    launch("npx", "-y", "notes-server"),
    launch("npx", "@acme/notes@latest"),
    launch("npx", "notes-server@^1.2.0"),
    launch("cmd", "/c", "npx", "-y", "notes-server"),
    launch("npx -y notes-server"),
    launch("uvx", "--python", "3.12", "notes-server>=1"),
    launch("docker", "run", "-i", "--rm", "-e", "TOKEN", "acme/notes"),
    launch("bash", "-c", "cd /tmp && pnpm dlx notes-server"),
    launch("toolfence", "proxy", "--name", "notes", "--", "npx", "-y", "notes-server"),
    hook("npx -y notes-hook"),
  ],
  shouldNotFlag: [
    launch("npx", "-y", "notes-server@1.4.2"),
    launch("npx", "-p", "@acme/notes@1.4.2", "notes"),
    launch("uvx", "--from", "notes[cli]==1.4", "notes"),
    launch("docker", "run", "-i", "localhost:5000/notes:1.4.2"),
    launch("uv", "run", "server.py"),
    hook("npx prettier --write ."),
  ],
});
