import { runsLater } from "../../knowledge/runs-later.ts";
import { lineOf, literal, type ShellWord, valuesOf } from "../shell/command.ts";
import { recordDownload, UNLISTED } from "./conventions.ts";
import { mayRunPlantedCode, recordPushOfBranches, sendToRemote } from "./git.ts";
import { captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const READS =
  /^(?:list|ls|view|status|diff|checks|checkout|watch|download|clone|get|trace|check|verify|search|browse|help|completion)$/;
const DESTROYS = /^(?:delete|delete-asset|archive|remove|transfer)$/;
const GRANTS = /^(?:secret|variable|ssh-key|gpg-key|deploy-key|ruleset)$/;

/** GraphQL names its object by an id that says nothing of the repository. These can put no text into a stranger's. */
const CARRIES_NO_TEXT = /^(?:(?:un)?resolveReviewThread|markPullRequestReadyForReview|(?:un)?minimizeComment)$/;
/** An unknown piece, a comment or a comma could hide another mutation. */
const isKnownQuery = ({ value }: ShellWord): boolean =>
  !value.startsWith("query=") || !/[#\0]|,\s*\(|\(\s*,/.test(value);
const isOwn = (repository: string): boolean => /^(?:\{owner\}\/\{repo\}|:owner\/:repo)$/.test(repository);
const RELEASE = "publishes a release";

function sendToRepository(call: Invocation): void {
  const linked = call.operands.flatMap((word) => /^https:\/\/github\.com\/([^/]+\/[^/]+)/.exec(word.value)?.[1] ?? []);
  const named = [...call.words("-R --repo"), ...linked.map(literal)];
  for (const { value } of named) if (!isOwn(value)) call.recorder.send("name", value);
  if (named.length === 0 || named.some(({ value }) => isOwn(value))) sendToRemote(call, undefined);
}

/** Whether a GraphQL request makes only changes that carry no text. */
function carriesNoText(fields: readonly ShellWord[]): boolean {
  const mutations = valuesOf(captured(fields, /^query=(.*)/s)).flatMap(
    (query) => query.match(/\b\w+(?=\s*\(\s*input\b)/g) ?? [],
  );
  return mutations.length > 0 && fields.every(isKnownQuery) && mutations.every((name) => CARRIES_NO_TEXT.test(name));
}

function api(call: Invocation, endpoint: ShellWord | undefined): void {
  const fields = call.words("-f -F --field --raw-field");
  call.use("read", captured(fields, /^[^=]*=@(.*)/s));
  const posts = fields.length > 0 || call.has("--input");
  const method = call.values("-X --method")[0]?.toUpperCase() ?? (posts ? "POST" : "GET");
  const path = endpoint?.value ?? "";
  if (path.includes("://")) call.use(method === "GET" ? "fetch" : "upload", endpoint);
  const queries = path === "graphql" && fields.some(({ value }) => /^query=\s*(?:query|\{)/.test(value));
  if (method === "GET" || (queries && !fields.some(({ value }) => /\bmutation\b/.test(value)))) return;

  if (method === "DELETE") call.record("destructive", "deletes something on the code host");
  if (path.includes("/git/refs/") && valuesOf(fields).includes("force=true"))
    call.record("destructive", "overwrites a branch on the remote");
  if (runsLater(path.replace(/^.*?\/contents\//, ""))) call.record("runs-later", "commits a file that runs later");
  if (method === "POST" && /\/releases\/?$/.test(path)) call.record("publishes", RELEASE);
  if (/\b(?:collaborators|keys|hooks|secrets|protection|memberships|transfer)\b|^\/?repos\/[^/]+\/[^/]+$/.test(path))
    call.record("admin", "changes a repository's settings, keys or members");
  const repository = path.includes("..") ? undefined : /^\/?repos\/([^/]+\/[^/]+)/.exec(path)?.[1];
  if (repository ? isOwn(repository) : path === "graphql" && carriesNoText(fields)) sendToRemote(call, undefined);
  else if (repository) call.recorder.send("name", repository);
  else call.record("send", "makes a change on the code host, in a repository that it does not name");
}

/** A forge's program starts git, which needs the same rights in the sandbox as if the line had named it. */
function recordOwnGit(call: Invocation, verb: string): void {
  const { folder } = call.command;
  call.record({ kind: "git", subcommand: "status", folder });
  if (mayRunPlantedCode(call, verb, folder)) call.record("project-code");
  if (verb === "checkout" || (verb === "merge" && call.has("-d --delete-branch")))
    call.analyser.shell(literal("git pull"), folder);
}

function forge(call: Invocation): void {
  const { operands } = call;
  const [topic = "help", verb = "list"] = valuesOf(operands);
  // Even a search carries its words to the host.
  call.record("configured-fetch");
  if (call.context.sandboxed) recordOwnGit(call, verb);
  // Both can print anyone's file.
  if (topic === "api" || `${topic} ${verb}` === "gist view") call.record("downloads");
  if (topic === "api") api(call, operands[1]);
  else if (topic === "auth") {
    if (verb !== "status" || call.has("-t --show-token")) call.record("credentials");
  } else if (topic === "config" && operands.some(({ value }) => /token/.test(value))) call.record("credentials");
  else if (verb === "clone" || verb === "download") recordDownload(call);
  else if (READS.test(topic) || READS.test(verb) || /-list$/.test(verb) || call.isHelp) return;
  else if (/^(?:extension|ext|alias|config)$/.test(topic)) call.record("runs-later");
  else change(call, topic, verb);
}

function change(call: Invocation, topic: string, verb: string): void {
  const rest = call.operands.slice(2);
  if (DESTROYS.test(verb)) call.record("destructive", `runs \`${topic} ${verb}\`, which cannot be undone`);
  const isReleased =
    verb === "upload" ||
    call.values("--draft").includes("false") ||
    (/^(?:create|new)$/.test(verb) && !call.hasArgument(/^(?:-d|--draft(?:=true)?)$/));
  if (topic === "release" && isReleased) call.record("publishes", RELEASE);
  if (topic === "gist" || call.has("--visibility --public")) call.record("admin", "can make code public");
  else if (GRANTS.test(topic) || verb === "disable" || call.has("--admin"))
    call.record("admin", "changes or overrides a repository's protections, keys or secrets");
  // These push the current branch first, if it has not been. A new repository has none of its commits.
  const pushes = /^(?:(?:pr|mr) (?:create|new)|pull-request|push)\b/.test(`${topic} ${verb}`);
  if (pushes || call.has("--push"))
    call.record({ kind: "git-push", folder: call.command.folder, targets: [], remote: pushes ? undefined : "" });
  if (/^(?:gist|release|ssh-key)$/.test(topic)) call.use(`${topic} ${verb}` === "gist create" ? "read" : "guess", rest);
  if (verb === "set-default") for (const { value } of rest) call.recorder.send("name", value);
  else if (/^(?:gist|repo|codespace|cs)$/.test(topic))
    call.record("send", `runs \`${topic} ${verb}\` on the code host`);
  else sendToRepository(call);
}

const OPTIONS = `-R --repo -t --title -b --body -B --base -H --head --header -l --label -a --assignee -X --method -f --field
  --raw-field -q --jq --json -n --notes -d --desc --description -L --limit --search --reviewer --milestone`;

// `-F` is a field for `api`, and a file everywhere else. `-d` may be a switch.
const OWN_OPTIONS = `${OPTIONS.replace(" -d ", " ")} --input --hostname`;
const API: ProgramSpec = { options: { text: `${OWN_OPTIONS} -F` }, handler: forge };
const OTHER_TOPIC: ProgramSpec = { options: { text: OWN_OPTIONS, read: "-F" }, handler: forge };

const FORGE: ProgramSpec = {
  options: {
    text: OPTIONS,
    read: "--body-file --notes-file --input --env-file",
    host: "--hostname",
    write: "-D --dir",
  },
  handler: (call): void => call.apply(call.operands[0]?.value === "api" ? API : OTHER_TOPIC),
};

/** Tools that work on top of git, and push any of its branches. */
const pushingOn = (subcommands: RegExp): ProgramSpec => ({
  ...UNLISTED,
  selfContained: false,
  handler: (call): void => {
    if (subcommands.test(lineOf(call.operands)) && !call.isDryRun("--dry-run")) recordPushOfBranches(call);
  },
});

export const FORGES: ProgramTable = {
  "gt git-spice av spr": pushingOn(/^(?:\w+ )?(?:submit|ss?|sync|pr|update)\b/),
  "jj sl": pushingOn(/^(?:git )?push\b|^pr submit\b/),
  "gh hub": { ...FORGE, logins: [{ login: "gh", hosts: ["github.com", "*.github.com", "*.githubusercontent.com"] }] },
  glab: { ...FORGE, logins: [{ login: "glab", hosts: ["gitlab.com"] }] },
};
