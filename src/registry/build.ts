import { posix } from "node:path";
import { isToolManifest } from "../discover/manifests.ts";
import { loadsCode } from "../effects/commands/environment.ts";
import { trafficSetBy } from "../knowledge/hosts/traffic.ts";
import { redactSecrets } from "../knowledge/secrets.ts";
import type { Span } from "../surface/source.ts";
import type { Hook, Server, Setting, Skill, Surface, Tool } from "../surface/surface.ts";
import { jsonOf, objectOf } from "../surface/tree.ts";
import { isObject, type Json, type JsonLike } from "../text/json.ts";
import { type Found, type Kind, type Pin, pin } from "./entry.ts";
import { manifestEntries } from "./manifests.ts";
import { onlySetsVariables, withoutPrivate } from "./private.ts";
import { redactedVariable, withoutCredentials } from "./redact.ts";
import { fileForm, inLines, textForm, withoutCrlf } from "./text-form.ts";

/** The effects that the config gives a tool, if it gives any. */
export type ConfiguredEffects = (server: string, tool: string) => readonly string[] | undefined;

const MARKDOWN = /\.(?:md|mdc|mdx|markdown)$/i;
const SCRIPT = /\.(?:(?:ba|z|k)?sh|ps1|bat|cmd|[cm]?[jt]s|py|rb)$/i;
const VENDORED = /node_modules|venv|site-packages|cache|\.git\//i;
const safe = (name: string): string => redactSecrets(name).toWellFormed();

const found = (kind: Kind, id: string, span: Span, pinned: Pin): Found => ({
  ...withoutPrivate({ kind, id: safe(id), file: safe(span.source.path), ...pinned }),
  span,
});

export function serverEntry({ name, node, argv, url }: Server): Found {
  const content = new Map<string, JsonLike | undefined>();
  // Redacted before the digest is taken: a new token is not drift, and no digest of a password is published.
  for (const [key, value] of withoutCredentials(objectOf(node))) {
    const isInArgv = argv.length > 0 && (key === "args" || (key === "command" && !isObject(value)));
    if (!isInArgv) content.set(key, value);
  }
  const words = argv.map(({ value }) => value);
  if (words.length > 0) content.set("argv", words);
  if (url) content.set("url", url.value);
  return found("server", name.value, name.span, pin(Object.fromEntries(content)));
}

function toolEntry({ server, name, node, effects }: Tool, configured: ConfiguredEffects): Found {
  const inForce = configured(server, name.value) ?? effects;
  const content = { server, definition: objectOf(node), effects: inForce.toSorted() };
  return found("tool", `${server}/${name.value}`, name.span, pin(content));
}

function skillEntry({ kind, name, source, frontMatter, body, files }: Skill, scripts: ReadonlySet<string>): Found {
  const isProse = (path: string): boolean => MARKDOWN.test(path) && !scripts.has(posix.join(source.path, "..", path));
  const shipped = new Map<string, Json>(files.map((file) => [file.path, fileForm(file, isProse(file.path))]));
  const content = {
    header: frontMatter && withoutCrlf(jsonOf(frontMatter)),
    // A model reads the comments of the front matter too.
    comments: source.content
      .slice(0, body.span.start)
      .match(/(?<!\S)#.*/g)
      ?.map((comment) => comment.trimEnd()),
    text: textForm(body.value, true),
    files: shipped.size > 0 ? shipped : undefined,
  };
  return found(kind, name, { source, start: 0, end: 0 }, pin(content, inLines));
}

function skillEntries({ skills, files }: Surface): Found[] {
  const scripts = new Set(files.filter(({ kind }) => kind === "script").map(({ source }) => source.path));
  return skills.map((skill) => skillEntry(skill, scripts));
}

function hookEntry({ kind, event, matcher, action }: Hook): Found {
  const content = { matcher: matcher?.value, [kind]: textForm(action.value) };
  return found("hook", event.value, action.span, pin(content, inLines));
}

const HOOK_OPTION = /^hooks\..*\b(?:(?:env|headers)\.|(?:allowedEnvVars|cwd|shell)$)/;

/** These change what a pinned hook does or is sent, what every program loads, or who answers as the model. */
const changesWhatRuns = ({ key, name, value }: Setting): boolean =>
  HOOK_OPTION.test(key) ||
  trafficSetBy(key) !== undefined ||
  (key === `env.${name.value}` && loadsCode(name.value, String(value)));

function settingEntries({ commands, settings }: Surface): Found[] {
  const run = commands
    .filter(({ origin }) => origin === "setting")
    .map(({ subject, span, value }) =>
      found("setting", subject.replace(/^setting:/, ""), span, pin({ command: value })),
    );
  const options = settings.filter(changesWhatRuns).map(({ key, name, value, span }) => ({
    ...found("setting", key, span, pin({ value: redactedVariable(name.value, String(value)) })),
    needsFullLock: true,
  }));
  return [...run, ...options];
}

/** A pinned command is worth little if the script that it runs can change. */
function scriptEntries({ commands, files, runnable }: Surface): Found[] {
  const run = commands.filter(({ origin }) => origin !== "snippet" && origin !== "script");
  const names = new Set(run.flatMap(({ value }) => value.split(/[\s"'`/\\;&|()<>=]+/)));
  const named = files
    .filter(({ kind, source }) => kind === "script" && names.has(source.path.slice(source.path.lastIndexOf("/") + 1)))
    .map(({ source }) => source);
  const paths = new Set(named.map(({ path }) => path));
  const scripts = [...named, ...runnable.filter(({ path }) => !paths.has(path))].filter(
    (file) => !onlySetsVariables(file),
  );
  return scripts.map(({ path, content }) => {
    const source = { path, content: typeof content === "string" ? content : "" };
    const entry = found(
      "script",
      path,
      { source, start: 0, end: 0 },
      pin({ text: fileForm({ path, content }) }, inLines),
    );
    // A lock without `pinsAllScripts` holds only a project's own scripts that a command names.
    return { ...entry, needsFullLock: !paths.has(path) || !SCRIPT.test(path) || VENDORED.test(path) };
  });
}

/** An entry for everything in a surface that an agent would load or a host would run. */
export const entriesFor = (surface: Surface, configured: ConfiguredEffects): Found[] => [
  ...surface.servers.map(serverEntry),
  ...surface.prompts
    .filter(({ role }) => role === "server-instructions")
    .map(({ subject, span, value }) =>
      found("instructions", subject.replace(/^server:/, ""), span, pin({ text: value })),
    ),
  // A manifest's own entry covers its tool.
  ...surface.tools
    .filter(({ node }) => !isToolManifest(node.span.source.path))
    .map((tool) => toolEntry(tool, configured)),
  ...manifestEntries(surface),
  ...skillEntries(surface),
  ...surface.hooks.map(hookEntry),
  ...settingEntries(surface),
  ...scriptEntries(surface),
];
