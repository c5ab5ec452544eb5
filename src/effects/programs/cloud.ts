import { shellWord } from "../../text/words.ts";
import type { Login } from "../facts.ts";
import { hasOption, valuesOf } from "../shell/arguments.ts";
import { literal, UNKNOWN } from "../shell/command.ts";
import { wipesData } from "../sql.ts";
import { framework } from "./frameworks.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";
import { alsoMatching, type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "./spec.ts";

const READS =
  /^(?:get|list|ls|lsd|describe|show|status|logs?|tail|view|info|version|help|whoami|top|explain|diff|plan|preview|validate|fmt|lint|template|init|output|history|search|inspect|wait|events|graph|providers|synth|dev|build|test|check|kustomize|query|scan|head|filter|lookup|current|cluster-info|api-resources|can-i|dependency|repo|port-forward|emulators|types|completion)(?:[-:]|$)/;
/** These must be known too, or the `test` of `helm install test` would pass for the verb. */
const CHANGES =
  /^(?:create|apply|install|upgrade|update|deploy|add|set|put|patch|edit|replace|scale|restart|start|stop|run|exec|invoke|attach|expose|label|annotate|rollback|undo|import|publish|push|send|ssh|debug|enable|disable|submit)(?:[-:]|$)/;
/** People also give these names to clusters and stacks, as in `kubectl cordon dev`. */
const ALSO_NAMES = /^(?:dev|test|build|preview)\b/;
/** Changes that people make again and again while they work. Publishing, and choosing another account, are not among them. */
const REPEATED = /^(?:apply|install|upgrade|restart|scale|exec|invoke)$/;
const LONGEST_REPEATED = 200;
/** Some of them name a service, as in `gcloud run services list`. */
const SERVICE_FIRST = /^(?:gcloud|aws|az)$/;
const DESTROYS =
  /(?:^|[-:])(?:delete|destroy|terminate|remove|purge|drop|rm|rb|uninstall|drain|reset|deregister|wipe|prune|down)(?:[-:]|$)/;
const REVEALS =
  /\b(?:(?:print|get)-(?:access|identity|session|federation|authorization)-token|get-(?:secret-value|login-password|token)|export-credentials|create-access-key|assume-role|with-decryption|configure (?:get|export)|(?:describe|extract) (?:-\S+ (?:\S+ )?)?secrets?\b|config get \S*(?:[Tt]oken|[Pp]assword|[Ss]ecret)|secrets? (?:versions access|show|download|get)|keys (?:create|list)|auth[: ]token|create token|view\b.{0,500}--raw|env pull|kms decrypt|state pull|show-secrets)/;
const GRANTS = /^(?:iam|role|roles|ad|acl|(?:cluster)?rolebinding)$|iam-policy|-(?:acl|policy)$|^authorize-/;
const BUCKET = /^(?:s3|gs|az|r2):\/\/[^/]+|^[\w-]{2,}:(?!\/\/)/;
const COPIES = /^(?:cp|mv|sync|rsync|copy|copyto|move|put|rcat)$/;

function copy(call: Invocation, paths: Invocation["operands"]): void {
  for (const word of paths) {
    const [bucket] = BUCKET.exec(word.value) ?? [];
    const last = word === paths.at(-1);
    if (!bucket) call.use(last ? "write" : "read", word);
    else if (last) call.recorder.send("name", bucket);
    else {
      recordRemoteWords(call, [literal("cat"), literal(word.value.slice(bucket.length))]);
      for (const mark of ["downloads", "unpacks"] as const) call.recorder.mark(mark);
    }
  }
  if (hasOption(call, "--delete")) call.recorder.mark("destructive");
  if (hasOption(call, "--acl")) call.recorder.mark("admin");
}

/** The command, with the account that it is given. What follows `--` runs in a pod, and is judged apart as over SSH. */
function sameAgain({ whole: { name, args, input }, recorder }: Invocation): string | undefined {
  const end = args.findIndex(({ value }) => value === "--");
  const own = (end < 0 ? args : args.slice(0, end)).map(({ value }) => shellWord(value));
  const line = [...recorder.accountChoices.map(shellWord), name, ...own].join(" ");
  if (line.includes(UNKNOWN) || line.length > LONGEST_REPEATED) return undefined;
  return end >= 0 ? `commands through \`${line}\`` : input ? undefined : `\`${line}\` again`;
}

/** These tools have thousands of subcommands, but they name them alike. The first verb decides. */
function byVerb(call: Invocation): void {
  const { recorder, operands } = call;
  const words = operands.slice(0, 5).map((word) => word.value);
  for (const { value } of [...call.options, ...operands.map((word) => ({ value: word }))]) {
    const [, file] = /fileb?:\/\/(.*)/.exec(value.value) ?? [];
    if (file) call.use("read", { ...value, value: file });
  }
  const dashes = call.command.args.findIndex(({ value }) => value === "--");
  if (dashes >= 0) recordRemoteWords(call, call.command.args.slice(dashes + 1), "server");
  if (hasOption(call, "--help") || isDryRun(call, "--dryrun")) return;
  // `logs` is a verb for some tools and a service for others.
  const destroys = words.slice(0, 2).findIndex((word) => DESTROYS.test(word));
  const isVerb = (word: string, index: number): boolean =>
    (READS.test(word) && (!ALSO_NAMES.test(word) || index === 0 || words[0] === "pages")) ||
    [DESTROYS, COPIES].some((verb) => verb.test(word)) ||
    (CHANGES.test(word) && !(index === 0 && SERVICE_FIRST.test(call.command.name)));
  const at = destroys >= 0 ? destroys : words.findIndex(isVerb);
  const verb = words[at] ?? "";
  if (call.command.args.some(({ value }) => /\s/.test(value) && wipesData(value))) recorder.mark("wipes-database");
  if (COPIES.test(verb)) copy(call, operands.slice(at + 1));
  else if (DESTROYS.test(verb) || hasOption(call, "--destroy"))
    recorder.mark("destructive", "deletes or resets a cloud resource");
  else if (!READS.test(verb) && (words.length > 0 || hasOption(call, "--prod"))) {
    recorder.add({ kind: "send", repeats: REPEATED.test(verb) ? sameAgain(call) : undefined });
    if (words.some((word) => GRANTS.test(word))) recorder.mark("admin");
    for (const word of operands) call.use("guess", word);
  }
}

const BY_VERB: ProgramSpec = {
  options: {
    text: `-n --namespace --context --profile --region --project -o --output --query -l --selector -c --container -g --name
      --format --zone -a --app --set --exclude --include -var -target -state -out`,
    script: "--kubeconfig --post-renderer",
    guess: "-f --filename --values --body --file --from-file --from-env-file --source",
    upload: "--endpoint-url --server",
  },
  matching: [
    [REVEALS, "credentials"],
    [/\b(?:apply|create|replace) (?:\S+ ){0,8}(?:-[fk]|--filename)[ =]https?:/, "unreadable-code"],
  ],
  judge: byVerb,
};

const client = (login: Login, ...hosts: string[]): ProgramSpec => ({ ...BY_VERB, logins: [{ login, hosts }] });

const printing = (spec: ProgramSpec, pattern: RegExp): ProgramSpec => alsoMatching(spec, [pattern, "prints-settings"]);

/** These build or run the project's code on this machine before they deploy it. */
const BUILDS: ProgramSpec = { ...BY_VERB, selfContained: false };

const LOCAL_SUPABASE = framework(/^reset\b|--no-backup|^down\b/, [/--linked|--db-url/, "send"]);
const D1 = framework(undefined, [/--remote/, "send"]);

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
    ...alsoMatching(client("kubernetes"), SHELL_ON_INPUT, [/-f ?-(?: |$)/, "obeys-input"]),
    judge: (call): void => {
      byVerb(call);
      // The usual table shows only names.
      const formats = valuesOf(call, "-o", "--output").filter(({ value }) => !/^(?:name|wide)$/.test(value));
      const showsData = formats.length > 0 || hasOption(call, "--template", "--raw");
      const words = call.command.args.map(({ value }) => value);
      if (showsData && words.includes("get") && words.some((word) => /(?:^|[,/=])secrets?\b/i.test(word)))
        call.recorder.mark("credentials");
    },
  },
  helm: printing(client("kubernetes"), /\bget (?:values|manifest|all|hooks)\b/),
  "doctl s3cmd flyctl fly": client("service"),
  rclone: printing(client("service"), /^config (?:show|dump)\b/),
  heroku: printing(client("service"), /^(?:config(?::get)?|\w+:credentials\S*)(?: |$)/),
  "vercel firebase sam cdk": BUILDS,
  wrangler: { ...BUILDS, verbs: { d1: { ...BY_VERB, verbs: { "execute migrations": D1 } } } },
  supabase: {
    ...printing(BUILDS, /^projects api-keys\b/),
    // These work on the containers on this machine.
    verbs: {
      "start stop gen test": LOCAL_SUPABASE,
      "db migration": { ...LOCAL_SUPABASE, verbs: { "push repair": { marks: ["send"] } } },
    },
  },
  "railway netlify serverless sls": printing(BUILDS, /^(?:variables|env:(?:list|get)|print)(?: |$)/),
  "terraform tofu terragrunt pulumi": alsoMatching(
    BUILDS,
    [/^(?:-\S+ )*(?:run-all )?(?:apply|up)\b/, "destructive", "applies a plan that may replace or remove anything"],
    [/(?:^| )(?:(?:output|show) (?:\S+ ){0,8}--?(?:json|raw)|console)(?: |$)/, "prints-settings"],
  ),
  "ansible ansible-playbook": {
    operands: ["guess*"],
    marks: ["send"],
    selfContained: false,
    when: { "--syntax-check --list-tasks": { marks: [] } },
  },
};
