import { isLoopback } from "../../knowledge/endpoints.ts";
import { anyPattern, setOf, shellWord, wordPattern } from "../../text/words.ts";
import { wipesData } from "../data-loss.ts";
import type { Login } from "../facts.ts";
import { lineOf, literal, type ShellWord, UNKNOWN, valuesOf } from "../shell/command.ts";
import { printsSettings, recordDownload } from "./conventions.ts";
import { framework } from "./frameworks.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";
import { alsoMatching, captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

/** A pattern for a verb alone or at the start of a subcommand, as in `get-object` and `logs:tail`. */
const anyVerb = (verbs: string): RegExp => new RegExp(`^(?:${[...setOf(verbs)].join("|")})(?:[-:]|$)`);

const READS = anyVerb(`get batch-get list ls lsd du read describe show status log logs tail view info version help
  whoami top explain diff plan preview validate fmt lint template init output history search inspect wait events
  graph providers synth dev build test check kustomize query scan head filter lookup current cluster-info
  api-resources api-versions can-i dependency repo port-forward emulators types completion`);
/** Some tools put the topic first, as in `projects:list`. */
const reads = (word: string): boolean => READS.test(word) || /:(?:list|info)$/.test(word);
/** These must be known too, or the `test` of `helm install test` would pass for the verb. */
const CHANGES = anyVerb(`create apply install upgrade update deploy add set put patch edit replace scale restart
  start stop run exec invoke attach expose label annotate rollback undo import publish push send ssh debug enable
  disable submit`);
const COPIES = setOf("cp mv sync rsync copy copyto move put rcat");
const DESTROYS = setOf(`delete destroy terminate remove purge drop rm rb uninstall drain reset deregister wipe prune
  down`);
/** These only list when they stand alone. */
const LISTINGS = setOf("ps releases apps domains addons use");
/** People also give these names to clusters and stacks, as in `kubectl cordon dev`. */
const ALSO_NAMES = /^(?:dev|test|build|preview)\b/;
/** Changes that people repeat while they work, so that a yes can hold for the same command again. */
const REPEATED = setOf("apply install upgrade restart scale exec invoke");
const LONGEST_REPEATED = 200;
const GRANTS = wordPattern(
  "iam role roles ad acl rolebinding clusterrolebinding *iam-policy* *-acl *-policy authorize-*",
);
const BUCKET = /^(?:s3|gs|az|r2):\/\/[^/]+|^[\w-]{2,}:(?!\/\/)/;

const PRINTS_SECRET = anyPattern([
  /\b(?:print|get)-(?:access|identity|session|federation|authorization)-token|\bauth[: ]token|\bcreate token/,
  /\b(?:get-(?:secret-value|login-password|token)|export-credentials|create-access-key|assume-role|with-decryption)/,
  /\b(?:configure (?:get|export)|config get \S*(?:[Tt]oken|[Pp]assword|[Ss]ecret)|view\b.{0,500}--(?:raw|flatten))/,
  /\b(?:describe|extract) (?:-\S+ (?:\S+ )?)?secrets?\b|\bsecrets? (?:versions access|show|download|get)/,
  /\b(?:keys (?:create|list)|env pull|kms decrypt|state pull|show-secrets)/,
]);

const destroys = (word: string): boolean => word.split(/[-:]/).some((part) => DESTROYS.has(part));

/** These tools have thousands of subcommands, but they name them alike. Gives the place of the verb that decides. */
function verbAmong(words: readonly string[], program: string): number {
  // `logs` is a verb for some tools and a topic for others, as in `logs delete`.
  const destroying = words.slice(0, 2).findIndex(destroys);
  // The first word of these is a service, which may be named like a verb, as in `gcloud run services list`.
  const startsWithService = /^(?:gcloud|aws|az)$/.test(program) && words.length > 1 && words[0] !== "help";
  const isVerb = (word: string, index: number): boolean => {
    if (index === 0 && startsWithService) return false;
    if (ALSO_NAMES.test(word)) return index === 0 || words[0] === "pages" || words[0] === "bicep";
    return reads(word) || CHANGES.test(word) || COPIES.has(word) || destroys(word);
  };
  return destroying >= 0 ? destroying : words.findIndex(isVerb);
}

function copy(call: Invocation, paths: readonly ShellWord[]): void {
  for (const word of paths) {
    const [bucket] = BUCKET.exec(word.value) ?? [];
    const last = word === paths.at(-1);
    if (!bucket) call.use(last ? "write" : "read", word);
    else if (last) call.recorder.send("name", bucket);
    else {
      recordRemoteWords(call, [literal("cat"), literal(word.value.slice(bucket.length))]);
      recordDownload(call);
    }
  }
  if (call.has("--delete")) call.record("destructive", "deletes the files there that the source does not have");
  if (call.has("--acl")) call.record("admin", "changes who may read stored files");
}

/** The command, with the account that it is given. What follows `--` runs in a pod, and is judged apart as over SSH. */
function repeatable({ whole: { name, args, input }, recorder }: Invocation): string | undefined {
  const end = valuesOf(args).indexOf("--");
  const own = valuesOf(end < 0 ? args : args.slice(0, end)).map(shellWord);
  const line = [...recorder.accountChoices.map(shellWord), name, ...own].join(" ");
  if (line.includes(UNKNOWN) || line.length > LONGEST_REPEATED) return undefined;
  return end >= 0 ? `commands through \`${line}\`` : input ? undefined : `\`${line}\` again`;
}

/** Whether it talks to a stand-in for AWS on this machine. A shortened option, which `aws` takes too, could undo that. */
const isEmulated = (call: Invocation): boolean =>
  call.command.name === "aws" &&
  call.has("--endpoint-url") &&
  // This writes the user's own settings, wherever the endpoint is.
  !call.hasArgument(/^configure$/) &&
  !call.hasArgument(/^--e(?!ndpoint-url(?:=|$))n/) &&
  call.values("--endpoint-url").every((url) => isLoopback(URL.parse(url)?.hostname ?? ""));

function byVerb(call: Invocation): void {
  const { operands, command, dashes } = call;
  call.use("read", captured([...call.options.map(({ value }) => value), ...operands], /fileb?:\/\/(.*)/));
  call.use("fetch", captured(operands, /^(https?:\/\/.*\0.*)/s));
  if (dashes >= 0) recordRemoteWords(call, command.args.slice(dashes + 1), "server");
  if (LISTINGS.has(lineOf(operands)) || call.has("--help") || call.isDryRun("--dry-run --dryrun")) return;
  if (command.args.some(({ value }) => /\s/.test(value) && wipesData(value))) call.record("wipes-database");

  const words = valuesOf(operands.slice(0, 5));
  const at = verbAmong(words, command.name);
  const [verb, rest] = [words[at] ?? "", operands.slice(at + 1)];
  const runs = `runs \`${[command.name, ...words.slice(0, at < 0 ? 2 : at + 1)].join(" ")}\``;
  if (COPIES.has(verb) && rest.some(({ value }) => BUCKET.test(value))) copy(call, rest);
  else if (destroys(verb) || call.has("--destroy"))
    call.record("destructive", `${runs}, which deletes or resets a cloud resource`);
  else if (!reads(verb) && (words.length > 0 || call.has("--prod")) && !isEmulated(call)) {
    const repeats = REPEATED.has(verb) ? repeatable(call) : undefined;
    call.record({ kind: "send", repeats }, `${runs}, which may change your cloud or cluster`);
    if (words.some((word) => GRANTS.test(word))) call.record("admin", "changes who has access");
    call.use("guess", operands);
  }
}

/** To these programs an address is a chart, a manifest or a server, which they contact even for a subcommand that reads. */
function contactsAddresses(call: Invocation): void {
  const { operands, dashes, command } = call;
  const own = operands.filter((word) => dashes < 0 || command.args.indexOf(word) < dashes);
  call.use("fetch", captured([...own, ...call.words("--repo")], /^((?:https?|oci):\/\/.*)/s));
  byVerb(call);
}

function kubectl(call: Invocation): void {
  contactsAddresses(call);
  // The usual table shows only names.
  const showsData =
    call.has("--template --raw") || call.values("-o --output").some((as) => as !== "name" && as !== "wide");
  if (showsData && call.hasArgument(/^get$/) && call.hasArgument(/(?:^|[,/=])secrets?\b/i))
    call.record("credentials", "prints a secret of the cluster");
}

const BY_VERB: ProgramSpec = {
  options: {
    text: `-n --namespace --context --profile --region --project -o --output --query -l --selector -c --container -g --name
      --format --zone -a --app --set --exclude --include -var -target -state -out`,
    script: "--kubeconfig --post-renderer",
    guess: "-f --filename --values --body --file --from-file --from-env-file --source",
    upload: "--endpoint-url --server --kube-apiserver",
  },
  matching: [
    [PRINTS_SECRET, "credentials", "prints a key, a token or a secret"],
    [/-from-module=|\b(?:apply|create|replace) (?:\S+ ){0,8}(?:-[fk]|--filename)[ =]https?:/, "unreadable-code"],
  ],
  handler: byVerb,
};

const client = (login: Login, ...hosts: string[]): ProgramSpec => ({ ...BY_VERB, logins: [{ login, hosts }] });

const printing = (spec: ProgramSpec, pattern: RegExp): ProgramSpec => alsoMatching(spec, printsSettings(pattern));

/** These build or run the project's code on this machine before they deploy it. */
const BUILDS: ProgramSpec = { ...BY_VERB, selfContained: false };

/** A subcommand that works on this machine's files alone. */
const LOCAL: ProgramSpec = { operands: ["guess*"] };

const HOSTED = "can change the hosted database";
const LOCAL_SUPABASE = framework(/^reset\b|--no-backup|^down\b/, [/--linked|--db-url/, "send", HOSTED]);
const D1 = framework(undefined, [/--remote/, "send", HOSTED]);

export const CLOUD: ProgramTable = {
  aws: printing(
    client("aws", "*.amazonaws.com"),
    /\blambda (?:get-function(?:-configuration)?|list-functions)(?: |$)(?!.{0,500}--query (?!\S*Env)\S*Name\b)/,
  ),
  eksctl: client("aws", "*.amazonaws.com"),
  "gcloud gsutil bq": client("gcloud", "*.googleapis.com"),
  "az azcopy": printing(
    client("azure", "*.azure.com", "login.microsoftonline.com"),
    /\b(?:appsettings list|connection-string list|show-connection-string|credential show)\b/,
  ),
  "kubectl oc": {
    ...alsoMatching(
      client("kubernetes"),
      SHELL_ON_INPUT,
      [/-f ?-(?: |$)/, "obeys-input"],
      [/--address[ =](?!(?:localhost|127\.0\.0\.1)(?: |$))/, "admin", "opens the cluster to other machines"],
    ),
    handler: kubectl,
  },
  helm: {
    ...printing(client("kubernetes"), /\bget (?:values|manifest|all|hooks)\b/),
    handler: contactsAddresses,
    verbs: { create: { operands: ["write"] }, package: LOCAL, unittest: { ...LOCAL, facts: ["project-code"] } },
  },
  "argocd flux velero": { ...client("kubernetes"), handler: contactsAddresses },
  "doctl s3cmd flyctl fly hcloud linode-cli oci scw neonctl pscale twilio": client("service"),
  stripe: { ...printing(client("service"), /^config --list/), verbs: { "listen trigger": LOCAL } },
  rclone: printing(client("service"), /^config (?:show|dump)\b/),
  heroku: printing(client("service"), /^(?:config(?::get)?|\w+:credentials\S*)(?: |$)/),
  "cdk eas amplify": BUILDS,
  firebase: printing(BUILDS, /^functions:(?:config:get|secrets:access)\b/),
  sam: { ...BUILDS, verbs: { local: LOCAL } },
  vercel: alsoMatching(BUILDS, [/^(?:-y|--yes)?$/, "send", "deploys the project"]),
  wrangler: { ...BUILDS, verbs: { d1: { ...BY_VERB, verbs: { "execute migrations": D1 } } } },
  supabase: {
    ...printing(BUILDS, /^projects api-keys\b/),
    // These work on the containers on this machine.
    verbs: {
      "start stop gen test": LOCAL_SUPABASE,
      functions: { ...BUILDS, verbs: { "serve new": LOCAL } },
      "db migration": { ...LOCAL_SUPABASE, verbs: { "push repair": { facts: ["send"], what: HOSTED } } },
    },
  },
  "railway netlify serverless sls": printing(BUILDS, /^(?:variables|env:(?:list|get)|print)(?: |$)/),
  "terraform tofu terragrunt pulumi": alsoMatching(
    BUILDS,
    [/^(?:-\S+ )*(?:run-all )?(?:apply|up)\b/, "destructive", "applies a plan that may replace or remove anything"],
    printsSettings(/(?:^| )(?:(?:output|show) (?:\S+ ){0,8}--?(?:json|raw)|console)(?: |$)/),
    printsSettings(/(?:^| )output \w*(?:password|secret|token|_key)/),
  ),
  "ansible ansible-playbook": {
    operands: ["guess*"],
    facts: ["send"],
    what: "runs tasks on other machines",
    selfContained: false,
    when: { "--syntax-check --list-tasks": { facts: [] } },
  },
};
