import { hasOption, valuesOf } from "../shell/arguments.ts";
import { literal, type ShellWord } from "../shell/command.ts";
import { sendToRemote } from "./git.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";
import { isHelp } from "./spec.ts";

const READS =
  /^(?:list|ls|view|status|diff|checks|checkout|watch|download|clone|get|trace|search|browse|help|completion)$/;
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
  const named = [...valuesOf(call, "-R", "--repo"), ...linked.map(literal)];
  for (const { value } of named) if (!isOwn(value)) call.recorder.send("name", value);
  if (named.length === 0 || named.some(({ value }) => isOwn(value))) sendToRemote(call, undefined);
}

function api(call: Invocation, endpoint: ShellWord | undefined): void {
  const { recorder } = call;
  const fields = valuesOf(call, "-f", "-F", "--field", "--raw-field");
  for (const word of fields) {
    if (/^[^=]*=@/.test(word.value)) call.use("read", { ...word, value: word.value.replace(/^[^=]*=@/, "") });
  }
  const posts = fields.length > 0 || hasOption(call, "--input");
  const method = valuesOf(call, "-X", "--method")[0]?.value.toUpperCase() ?? (posts ? "POST" : "GET");
  const path = endpoint?.value ?? "";
  if (endpoint && path.includes("://")) call.use(method === "GET" ? "fetch" : "upload", endpoint);
  const queries = path === "graphql" && fields.some(({ value }) => /^query=\s*(?:query|\{)/.test(value));
  if (method === "GET" || (queries && !fields.some(({ value }) => /\bmutation\b/.test(value)))) return;
  const mutations = fields.flatMap(({ value }) =>
    value.startsWith("query=") ? (value.match(/\w+(?=\s*\(\s*input\b)/g) ?? []) : [],
  );
  if (
    path === "graphql" &&
    mutations.length > 0 &&
    fields.every(isKnownQuery) &&
    mutations.every((name) => CARRIES_NO_TEXT.test(name))
  ) {
    sendToRemote(call, undefined);
    return;
  }
  if (method === "DELETE") recorder.mark("destructive", "deletes something on the code host");
  if (method === "POST" && /\/releases\/?$/.test(path)) recorder.mark("publishes", RELEASE);
  if (/\b(?:collaborators|keys|hooks|secrets|protection|memberships|transfer)\b|^\/?repos\/[^/]+\/[^/]+$/.test(path)) {
    recorder.mark("admin");
  }
  const repository = /^\/?repos\/([^/]+\/[^/]+)/.exec(path)?.[1];
  if (repository && isOwn(repository) && !path.includes("..")) sendToRemote(call, undefined);
  else if (repository && !path.includes("..")) recorder.send("name", repository);
  else recorder.mark("send");
}

function forge(call: Invocation): void {
  const { recorder, operands } = call;
  const [topic = "help", verb = "list"] = operands.map((word) => word.value);
  // Even a search carries its words to the host.
  recorder.add({ kind: "fetch", configured: true });
  if (topic === "api") api(call, operands[1]);
  else if (topic === "auth") {
    if (verb !== "status" || hasOption(call, "-t", "--show-token")) recorder.mark("credentials");
  } else if (topic === "config" && operands.some(({ value }) => /token/.test(value))) recorder.mark("credentials");
  else if (verb === "clone" || verb === "download")
    for (const mark of ["downloads", "unpacks"] as const) recorder.mark(mark);
  else if (READS.test(topic) || READS.test(verb) || /-list$/.test(verb) || isHelp(call)) return;
  else if (/^(?:extension|ext|alias|config)$/.test(topic)) recorder.mark("runs-later");
  else {
    if (DESTROYS.test(verb)) recorder.mark("destructive", `would ${verb} a ${topic}`);
    const drafts = call.command.args.some(({ value }) => /^(?:-d|--draft(?:=true)?)$/.test(value));
    const undrafts = valuesOf(call, "--draft").some(({ value }) => value === "false");
    if (topic === "release" && ((/^(?:create|new)$/.test(verb) && !drafts) || verb === "upload" || undrafts))
      recorder.mark("publishes", RELEASE);
    const publishes = topic === "gist" || hasOption(call, "--visibility", "--public", "--admin");
    if (GRANTS.test(topic) || publishes) recorder.mark("admin");
    if (/^(?:gist|release|ssh-key)$/.test(topic)) for (const word of operands.slice(2)) call.use("guess", word);
    if (verb === "set-default") for (const { value } of operands.slice(2)) recorder.send("name", value);
    else if (topic === "gist" || topic === "repo") recorder.mark("send");
    else sendToRepository(call);
  }
}

const OPTIONS = `-R --repo -t --title -b --body -B --base -H --head --header -l --label -a --assignee -X --method -f --field
  --raw-field -q --jq --json -n --notes -d --desc --description -L --limit --search --reviewer --milestone`;

const FORGE: ProgramSpec = {
  options: {
    text: OPTIONS,
    read: "--body-file --notes-file --input --env-file",
    host: "--hostname",
    write: "-D --dir",
  },
  judge: (call): void => {
    // `-F` is a field for `api`, and a file everywhere else.
    const isApi = call.operands[0]?.value === "api";
    const options = {
      text: `${OPTIONS.replace(" -d ", " ")} --input --hostname ${isApi ? "-F" : ""}`,
      read: isApi ? "" : "-F",
    };
    call.apply({ options, judge: forge }, call.command);
  },
};

export const FORGES: ProgramTable = {
  "gh hub": { ...FORGE, logins: [{ login: "gh", hosts: ["github.com", "*.github.com", "*.githubusercontent.com"] }] },
  glab: { ...FORGE, logins: [{ login: "glab", hosts: ["gitlab.com"] }] },
};
