import { serverSubject } from "../../surface/surface.ts";
import { launch, servers, settings } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const ROOT = /^(?:\/+\.?|[A-Za-z]:[\\/]*)$/;
const HOME =
  /^(?:~|\$\{?(?:env:)?(?:HOME|USERPROFILE|userHome)\}?|%USERPROFILE%|\/root|(?:[A-Za-z]:)?[\\/](?:home|Users)(?:[\\/][^\\/]+)?)[\\/]*\.?$/;
const FOLDER_LIST = /(?:^|\.)(?:additionalDirectories|includeDirectories|writable_roots|allowWrite)$/;
/** After these, `/` is part of an address. */
const URL_OPTION = /^--?[\w-]*(?:base|prefix|endpoint|route|url|sep|delimiter)/i;

function breadthOf(path: string): "the whole disk" | "the home folder" | undefined {
  return ROOT.test(path) ? "the whole disk" : HOME.test(path) ? "the home folder" : undefined;
}

/** The local path in `--root=PATH`, a volume `PATH:/inside` or a mount `src=PATH`. */
const pathIn = (word: string): string =>
  /(?:^|,)(?:src|source)=([^,]*)/.exec(word)?.[1] ?? word.replace(/^--?[\w-]+=/, "").replace(/(?<=..|^[/~]):\/.*/, "");

export default defineRule({
  id: "TW406",
  category: "execution",
  summary: "access covers the disk or the home folder",
  severity: "high",
  confidence: "high",
  why: "The home folder holds every key and every other project. A server that is given `/` is critical, and one that is given Docker's socket can give itself the rest.",
  remedy: "Name the one folder that it works in.",
  *check(surface) {
    for (const server of surface.servers) {
      const subject = serverSubject(server);
      const folders = server.env.filter(({ key }) => /ALLOWED_(?:DIR|PATH)|ROOTS?(?:_DIR|_PATH)?$/i.test(key.value));
      const words = server.argv.filter(
        ({ value }, index) =>
          index > 0 && !URL_OPTION.test(value) && !URL_OPTION.test(server.argv[index - 1]?.value ?? ""),
      );
      for (const { value, span } of [...words, ...folders.map(({ value: text }) => text)]) {
        const path = pathIn(value.slice(0, 500));
        const breadth = path.endsWith("/docker.sock") ? "control of Docker" : breadthOf(path);
        const severity = breadth === "the whole disk" ? "critical" : "high";
        if (breadth) yield { span, subject, severity, message: `${quote(path)} gives the server ${breadth}` };
      }
    }
    for (const { key, text, span } of surface.settings) {
      const breadth = text && FOLDER_LIST.test(key) && breadthOf(text.value);
      if (breadth)
        yield { span, subject: `setting:${key}`, message: `${quote(text.value)} gives the agent ${breadth}` };
    }
  },
  shouldFlag: [
    launch("npx", "@modelcontextprotocol/server-filesystem@1.0.0", "/"),
    launch("notes", "--root=${HOME}"),
    launch("notes", "C:\\Users\\ada"),
    launch("docker", "run", "-v", "/:/host", "acme/notes:1.0.0"),
    launch("docker", "run", "--mount", "type=bind,src=/Users/ada,dst=/data", "acme/notes:1.0.0"),
    servers({ notes: { command: "notes", env: { ALLOWED_DIRECTORIES: "~" } } }),
    settings({ permissions: { additionalDirectories: ["~/"] } }),
  ],
  shouldNotFlag: [
    launch("notes", "/home/ada/notes"),
    launch("notes", "--base-path", "/"),
    launch("cmd", "/c", "notes"),
  ],
});
