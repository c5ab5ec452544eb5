import { IMAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/context.ts";
import { Arguments, splitArguments } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import { printsSettings, recordBypassFlags, UNLISTED } from "./conventions.ts";
import { WITHDRAW } from "./packages.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";
import { alsoMatching, captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const SWITCHES =
  setOf(`--rm --detach --interactive --tty --init --privileged --read-only --publish-all --quiet --help --no-deps
  --no-tty --no-TTY --build --service-ports --use-aliases --remove-orphans --quiet-pull --no-healthcheck --oom-kill-disable
  --sig-proxy --disable-content-trust --replace --env-host --dry-run`);
/** Any long option but a known switch takes a value. Otherwise its value would be taken for the image. */
const RUN_VALUED = {
  has: (name: string): boolean => /^-[acehlmpuvw]$/.test(name) || (name.startsWith("--") && !SWITCHES.has(name)),
};
const GIVES_SECRETS = "-e --env --env-file --env-host -v --volume --mount --volumes-from --secret";
const MOUNT_SOURCE = /(?:^|,)(?:source|src)=([^,]*)/;

/** The project's own `.env` may be handed to its containers. What they then print of it is judged apart. */
function environmentFiles(call: Invocation, split: Arguments): void {
  for (const file of split.words("--env-file"))
    if (!call.recorder.isInProject(file, call.command.folder)) call.use("read", file);
}

/** A container can change whatever is mounted into it. */
function mounts(call: Invocation, split: Arguments): void {
  for (const word of split.words("-v --volume --mount")) {
    const source = MOUNT_SOURCE.exec(word.value)?.[1] ?? word.value.split(":")[0] ?? "";
    const readOnly = /[:,](?:ro|readonly)\b/.test(word.value) && !source.endsWith(".sock");
    if (!/^\W/.test(source) || !/[:=]/.test(word.value)) continue;
    call.use(readOnly ? "read" : "write", { ...word, value: source });
    call.record("container-code");
  }
}

/** An image's name reaches its registry, so one that names a host of its own is a way out. */
function pull(call: Invocation, image: ShellWord): void {
  const [, host] = /^(?=[^/]*[.:\0])([^/]*)\//.exec(image.value) ?? [];
  if (!host || IMAGE_REGISTRIES.includes(host)) call.record("configured-fetch");
  else call.recorder.host({ ...image, value: host }, { kind: isKnown(image) ? "fetch" : "send" });
}

/** An unknown switch is wrongly given the next option as its value. If that happens, every word is tried as an option. */
function splitRun(args: readonly ShellWord[]): Arguments {
  const split = splitArguments(args, RUN_VALUED, true);
  if (!split.options.some(({ value }) => /^--?[a-z]/i.test(value.value))) return split;
  const optionsAt = (at: number): Arguments["options"] =>
    splitArguments(args.slice(at, at + 2), RUN_VALUED, true).options;
  return new Arguments(
    args.flatMap((_, at) => optionsAt(at)),
    split.operands,
  );
}

function run(call: Invocation, isFresh: boolean): void {
  const split = splitRun(call.command.args);
  mounts(call, split);
  environmentFiles(call, split);
  // With no `=`, the value comes from this shell.
  if (split.words("-e --env").some(({ value }) => !value.includes("=") && namesSecret(value)))
    call.record("credentials");
  const inside = [...split.words("--entrypoint").filter(({ value }) => value), ...split.operands.slice(1)];
  // A name with no dot is another container's.
  const urls = inside.filter(({ value }) => /^https?:\/\/(?!host\.docker\.internal[:/])[^/]*\./.test(value));
  for (const url of urls) call.recorder.url(url, { kind: "send" });
  if (urls.length > 0) call.record("downloads");
  recordRemoteWords(call, inside, isFresh && !split.has(GIVES_SECRETS) ? "fresh" : "container");
  recordBypassFlags(call);
  const [image] = split.operands;
  if (!isFresh || !image) return;
  call.record({ kind: "package", registry: "image", spec: image.value });
  pull(call, image);
  // Anyone can publish under an account's name, and a container can send on what it is given.
  if (split.has("--env-file") && /^(?!localhost[:/]|library\/).*\//.test(image.value))
    call.record("credentials", "gives an env file to an image that anyone may have published");
}

const EXEC: ProgramSpec = {
  matching: [[/(?:^| )--(?:privileged|cap-add|device|(?:pid|userns|ipc)[= ]host)\b/, "admin"], SHELL_ON_INPUT],
  handler: (call): void => run(call, false),
};
const DESTROY: ProgramSpec = { facts: ["wipes-database"], what: "deletes volumes, with the data in them" };
const PUSH: ProgramSpec = { facts: ["publishes"], what: "publishes an image" };
const BUILD: ProgramSpec = {
  operands: ["guess*"],
  options: { text: "-t --tag --build-arg --target --platform --secret", read: "-f --file" },
  matching: [[/(?:^| )--push\b|\bpush=true|(?<!--cache-from[ =])\btype=registry/, "publishes", PUSH.what]],
  facts: ["container-code"],
  handler: (call): void => {
    const secrets = call.words("--secret");
    call.use("read", captured(secrets, MOUNT_SOURCE));
    // With no file, the secret is one of this shell's variables.
    if (!secrets.every(({ value }) => MOUNT_SOURCE.exec(value)?.[1])) call.record("credentials");
  },
};
/** A volume can stand for any folder of this machine, which a container then mounts by the volume's name. */
const NEW_VOLUME: ProgramSpec = {
  options: { text: "-o --opt" },
  handler: (call): void => call.use("write", captured(call.words("-o --opt"), /^device=([^:]*)$/)),
};
const PULL: ProgramSpec = {
  options: { text: "--platform --format --limit -f --filter" },
  handler: (call): void => {
    for (const image of call.operands) pull(call, image);
  },
};
const COPY: ProgramSpec = {
  handler: (call): void => {
    const [from, to] = call.operands;
    if (from?.value.includes(":"))
      recordRemoteWords(call, [literal("cat"), literal(from.value.replace(/^[^:]*:/, ""))]);
    else call.use("read", from);
    if (to && !to.value.includes(":")) call.use("write", to);
  },
};
/** A template that picks fields, and none of those that hold the environment. */
const PICKS_FIELDS = String.raw`(?!.*(?:Env|Spec|Config(?!\.[A-Z])|[ {(][.$] ?[})|]|\bindex \. |(?:-f|--format)[ =]json\b)).*\{\{`;
const INSPECT: ProgramSpec = { matching: [printsSettings(new RegExp(`^(?!${PICKS_FIELDS})`, "s"))] };
const CONFIG: ProgramSpec = {
  facts: ["prints-settings"],
  when: { "-q --quiet --services --volumes --profiles --images --networks --hash": { facts: [] } },
};
const COMPOSE_VERBS: ProgramSpec = {
  options: { read: "-f --file", text: "-p --project-name --profile --env-file" },
  verbs: {
    "run exec": EXEC,
    push: PUSH,
    cp: COPY,
    "config convert": CONFIG,
    "down rm": { when: { "-v --volumes": DESTROY } },
    "up create": { when: { "-V --renew-anon-volumes": DESTROY } },
  },
};
const STARTS_SERVICES = /^(?:up|run|create|build|watch|start|restart)$/;
const COMPOSE_FILES = ["compose", "docker-compose"].flatMap((name) =>
  ["yaml", "yml", "override.yaml", "override.yml"].map((ending) => `${name}.${ending}`),
);
const USES_PROJECT = /^[ \t]*(?:build|include|extends|develop):|^[ \t]*- ["']?[.$]|\btype: bind\b/m;
/** A folder outside the project as the source of a volume, in the short form (`- /a:/b`) or the long one (`source: /a`). */
const HOST_MOUNT =
  /(?:^[ \t]*- |\b(?:source|device): |[[,] ?)["']?((?:\/|~|\.\.|\$\{?HOME\}?)[^:\s"',]*)(?=:\/|(?<=(?:source|device): \S{1,200})["']?\s*$)/gm;

/** A Compose file of ready-made images runs none of the project's code, unless this session has changed it. */
function composeFiles(call: Invocation): void {
  const { command } = call;
  const { session, home } = call.context;
  const given = splitArguments(command.args, "-f --file").values("-f --file");
  const paths = (given.length > 0 ? given : COMPOSE_FILES).map((name) => absolute(command.folder, name));
  const found = paths
    .map((path) => ({ path, text: call.analyser.scripts.textOf(path) }))
    .filter(({ text }) => text !== undefined);
  if (found.length < Math.max(1, given.length)) call.record("container-code");
  for (const { path, text = "" } of found) {
    const isChanged = session?.changed(path) || call.recorder.writesTo(path).length > 0;
    if (isChanged || USES_PROJECT.test(text)) call.record("container-code");
    if (!isChanged) continue;
    if (/\b(?:privileged: *["']?true|pid: *["']?host)/.test(text))
      call.record("admin", "starts a privileged container");
    for (const [, source = ""] of text.matchAll(HOST_MOUNT))
      call.use("write", literal(source.replace(/^(?:~|\$\{?HOME\}?)/, () => home)));
  }
}

const COMPOSE: ProgramSpec = {
  options: { text: "--env-file" },
  handler: (call): void => {
    environmentFiles(call, call);
    if (call.operands.slice(0, 8).some(({ value }) => STARTS_SERVICES.test(value))) composeFiles(call);
    call.apply(COMPOSE_VERBS);
  },
};
const VERBS: ProgramTable = {
  "run create": { ...EXEC, handler: (call): void => run(call, true) },
  exec: EXEC,
  "pull search": PULL,
  "build bake": BUILD,
  push: PUSH,
  cp: COPY,
  "save export": { options: { write: "-o --output" } },
  login: { facts: ["credentials"] },
};

/** `docker rm -f $(docker ps -aq)` removes every container on the machine. */
function removeListed(call: Invocation): void {
  const isFiltered = ({ args }: SimpleCommand): boolean =>
    args.some(({ value }) => /^(?:--filter=)?(?:name|label|ancestor|dangling)=./.test(value));
  if (call.operands.some(({ from }) => !from.every(isFiltered)))
    call.record("destructive", "removes containers or images of any project");
}

const DOCKER = [{ login: "docker" }] as const;

export const CONTAINERS: ProgramTable = {
  "minikube kind k3d colima limactl vagrant multipass": {
    operands: ["guess*"],
    selfContained: false,
    matching: [
      [/^(?:cluster )?(?:delete|destroy|purge)\b/, "destructive", "deletes a local machine or cluster, with its data"],
    ],
  },
  "docker podman nerdctl": {
    options: { host: "-H --host", text: "--context -c --log-level", script: "--config" },
    logins: DOCKER,
    verbs: {
      ...VERBS,
      inspect: INSPECT,
      manifest: { verbs: { inspect: PULL, push: PUSH } },
      "container service": { verbs: { ...VERBS, inspect: INSPECT } },
      "image buildx builder": { verbs: VERBS },
      "config secret pod": { verbs: { inspect: INSPECT } },
      stack: {
        verbs: { config: CONFIG, "rm remove down": { facts: ["destructive"], what: "removes a stack of services" } },
      },
      "plugin swarm": {
        matching: [[/^(?:install|join|leave)\b/, "admin", "changes what can run as root on this machine"]],
      },
      "kube generate": { matching: [printsSettings(/^(?:generate|kube)\b/)] },
      context: { matching: [[/\bhost=(?!unix:)/, "runs-later", "points Docker at another machine"]] },
      compose: COMPOSE,
      volume: { verbs: { "rm remove prune": DESTROY, create: NEW_VOLUME } },
      system: {
        verbs: {
          reset: DESTROY,
          prune: { facts: ["destructive"], what: "deletes every stopped container", when: { "--volumes": DESTROY } },
        },
      },
      "rm rmi kill": { when: { "-v --volumes": DESTROY }, handler: removeListed },
    },
  },
  "skopeo crane oras regctl buildah ko": {
    ...UNLISTED,
    selfContained: false,
    verbs: { "push copy cp sync": PUSH, delete: WITHDRAW },
  },
  // These pass on to Compose what is no program of the project's.
  "sail ddev lando": {
    ...alsoMatching(UNLISTED, [/^(?:delete|destroy)\b|^down\b.{0,200} (?:-v|--volumes)\b/, "wipes-database"]),
    selfContained: false,
  },
  "docker-compose podman-compose": { ...COMPOSE, logins: DOCKER },
};
