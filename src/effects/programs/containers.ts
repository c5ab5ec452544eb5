import { IMAGE_REGISTRIES } from "../../knowledge/endpoints.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/context.ts";
import { type Arguments, hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import { recordBypassFlags } from "./agents.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";

const SWITCHES =
  setOf(`--rm --detach --interactive --tty --init --privileged --read-only --publish-all --quiet --help --no-deps
  --no-tty --no-TTY --build --service-ports --use-aliases --remove-orphans --quiet-pull --no-healthcheck --oom-kill-disable
  --sig-proxy --disable-content-trust --replace --env-host --dry-run`);
/** Of a hundred long options, nearly all take a value. One that was missed would pass for the image, and hide the rest. */
const RUN_VALUED = {
  has: (name: string): boolean => /^-[acehlmpuvw]$/.test(name) || (name.startsWith("--") && !SWITCHES.has(name)),
};
const GIVES_SECRETS = [
  "-e",
  "--env",
  "--env-file",
  "--env-host",
  "-v",
  "--volume",
  "--mount",
  "--volumes-from",
  "--secret",
];

/** The project's own `.env` may be handed to its containers. What they then print of it is judged apart. */
function environmentFiles({ command, recorder, use }: Invocation, split: Arguments): void {
  for (const file of valuesOf(split, "--env-file")) if (!recorder.isInProject(file, command.folder)) use("read", file);
}

/** A container can change whatever is mounted into it. */
function mounts({ use, recorder }: Invocation, split: Arguments): void {
  for (const word of valuesOf(split, "-v", "--volume", "--mount")) {
    const source = /(?:^|,)(?:source|src)=([^,]*)/.exec(word.value)?.[1] ?? word.value.split(":")[0] ?? "";
    const readOnly = /[:,](?:ro|readonly)\b/.test(word.value) && !source.endsWith(".sock");
    if (!/^\W/.test(source) || !/[:=]/.test(word.value)) continue;
    use(readOnly ? "read" : "write", { ...word, value: source });
    recorder.mark("container-code");
  }
}

/** An image's name reaches its registry, so one that names a host of its own is a way out. */
function pull({ recorder }: Invocation, image: ShellWord): void {
  const [, host] = /^([^/]*[.:\0][^/]*)\//.exec(image.value) ?? [];
  const configured = !host || IMAGE_REGISTRIES.includes(host);
  if (configured) recorder.add({ kind: "fetch", configured });
  else recorder.host({ ...image, value: host }, { kind: isKnown(image) ? "fetch" : "send" });
}

/** A switch that is not listed takes the next option for its value. Where that may have happened, any word may be an option. */
function splitRun(args: readonly ShellWord[]): Arguments {
  const split = splitArguments(args, RUN_VALUED, true);
  if (!split.options.some(({ value }) => /^--?[a-z]/i.test(value.value))) return split;
  const optionsAt = (at: number): Arguments["options"] =>
    splitArguments(args.slice(at, at + 2), RUN_VALUED, true).options;
  return { ...split, options: args.flatMap((_, at) => optionsAt(at)) };
}

function run(call: Invocation, isFresh: boolean): void {
  const { command, recorder } = call;
  const split = splitRun(command.args);
  mounts(call, split);
  environmentFiles(call, split);
  // With no `=`, the value comes from this shell.
  if (valuesOf(split, "-e", "--env").some(({ value }) => !value.includes("=") && namesSecret(value)))
    recorder.mark("credentials");
  const inside = [...valuesOf(split, "--entrypoint").filter(({ value }) => value), ...split.operands.slice(1)];
  // A name with no dot is another container's.
  for (const word of inside)
    if (/^https?:\/\/(?!host\.docker\.internal[:/])[^/]*\./.test(word.value)) recorder.url(word, { kind: "send" });
  recordRemoteWords(call, inside, isFresh && !hasOption(split, ...GIVES_SECRETS) ? "fresh" : "container");
  recordBypassFlags(call);
  const [image] = split.operands;
  if (!isFresh || !image) return;
  recorder.add({ kind: "package", registry: "image", spec: image.value });
  pull(call, image);
  // Anyone can publish under an account's name, and a container can send on what it is given.
  if (hasOption(split, "--env-file") && /^(?!localhost[:/]|library\/).*\//.test(image.value)) {
    recorder.add({ kind: "secret", source: "program" });
  }
}

const EXEC: ProgramSpec = {
  matching: [[/(?:^| )--(?:privileged|cap-add|device|(?:pid|userns|ipc)[= ]host)\b/, "admin"], SHELL_ON_INPUT],
  judge: (call): void => run(call, false),
};
const DESTROY: ProgramSpec = { marks: ["wipes-database"], what: "deletes volumes, with the data in them" };
const PUSH: ProgramSpec = { marks: ["publishes"], what: "publishes an image" };
const BUILD: ProgramSpec = {
  operands: ["guess*"],
  options: { text: "-t --tag --build-arg --target --platform --secret", read: "-f --file" },
  when: { "--push": PUSH },
  judge: (call): void => {
    call.recorder.mark("container-code");
    for (const word of valuesOf(call, "--secret")) {
      const [, source] = /(?:^|,)(?:source|src)=([^,]*)/.exec(word.value) ?? [];
      if (source) call.use("read", { ...word, value: source });
      else call.recorder.mark("credentials");
    }
  },
};
/** A volume can stand for any folder of this machine, which a container then mounts by the volume's name. */
const NEW_VOLUME: ProgramSpec = {
  options: { text: "-o --opt" },
  judge: (call): void => {
    for (const word of valuesOf(call, "-o", "--opt"))
      if (/^device=[^:]*$/.test(word.value)) call.use("write", { ...word, value: word.value.slice("device=".length) });
  },
};
const PULL: ProgramSpec = {
  options: { text: "--platform --format --limit -f --filter" },
  judge: (call): void => {
    for (const image of call.operands) pull(call, image);
  },
};
const COPY: ProgramSpec = {
  judge: (call): void => {
    const [from, to] = call.operands;
    if (from?.value.includes(":"))
      recordRemoteWords(call, [literal("cat"), literal(from.value.replace(/^[^:]*:/, ""))]);
    else if (from) call.use("read", from);
    if (to && !to.value.includes(":")) call.use("write", to);
  },
};
/** A template that picks fields, and none of those that hold the environment. */
const PICKS_FIELDS = String.raw`(?!.*(?:Env|Spec|Config(?!\.[A-Z])|[ {(][.$] ?[})|]|\bindex \. |(?:-f|--format)[ =]json\b)).*\{\{`;
const INSPECT: ProgramSpec = { matching: [[new RegExp(`^(?!${PICKS_FIELDS})`, "s"), "prints-settings"]] };
const CONFIG: ProgramSpec = {
  marks: ["prints-settings"],
  when: { "-q --quiet --services --volumes --profiles --images --networks --hash": { marks: [] } },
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
const HOST_MOUNT =
  /(?:^[ \t]*- |\b(?:source|device): |[[,] ?)["']?((?:\/|~|\.\.|\$\{?HOME\}?)[^:\s"',]*)(?=:\/|(?<=(?:source|device): \S{1,200})["']?\s*$)/gm;

/** The user's own file of ready-made images runs none of the project's code. One that the session changed can ask for anything. */
function composeFiles({ command, analyser, recorder, use }: Invocation): void {
  const { session, home } = recorder.context;
  const given = valuesOf(splitArguments(command.args, setOf("-f --file")), "-f", "--file").map(({ value }) => value);
  const paths = (given.length > 0 ? given : COMPOSE_FILES).map((name) => absolute(command.folder, name));
  const found = paths.map((path) => ({ path, text: analyser.textOf(path) })).filter(({ text }) => text !== undefined);
  if (found.length < Math.max(1, given.length)) recorder.mark("container-code");
  for (const { path, text = "" } of found) {
    const isChanged = session?.changed(path) || recorder.writesTo(path).length > 0;
    if (isChanged || USES_PROJECT.test(text)) recorder.mark("container-code");
    if (!isChanged) continue;
    if (/\b(?:privileged: *["']?true|pid: *["']?host)/.test(text))
      recorder.mark("admin", "starts a privileged container");
    for (const [, source = ""] of text.matchAll(HOST_MOUNT))
      use("write", literal(source.replace(/^(?:~|\$\{?HOME\}?)/, () => home)));
  }
}

const COMPOSE: ProgramSpec = {
  options: { text: "--env-file" },
  judge: (call): void => {
    environmentFiles(call, call);
    if (call.operands.slice(0, 8).some(({ value }) => STARTS_SERVICES.test(value))) composeFiles(call);
    call.apply(COMPOSE_VERBS, call.command);
  },
};
const VERBS: ProgramTable = {
  "run create": { ...EXEC, judge: (call): void => run(call, true) },
  exec: EXEC,
  "pull search": PULL,
  build: BUILD,
  bake: BUILD,
  push: PUSH,
  cp: COPY,
  "save export": { options: { write: "-o --output" } },
  login: { marks: ["credentials"] },
};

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
      stack: { verbs: { config: CONFIG } },
      "kube generate": { matching: [[/^(?:generate|kube)\b/, "prints-settings"]] },
      compose: COMPOSE,
      volume: { verbs: { "rm remove prune": DESTROY, create: NEW_VOLUME } },
      system: {
        verbs: {
          reset: DESTROY,
          prune: { marks: ["destructive"], what: "deletes every stopped container", when: { "--volumes": DESTROY } },
        },
      },
      "rm rmi kill": {
        when: { "-v --volumes": DESTROY },
        judge: ({ operands, recorder }): void => {
          // As in `docker rm -f $(docker ps -aq)`: every container on the machine.
          const isFiltered = ({ args }: SimpleCommand): boolean =>
            args.some(({ value }) => /^(?:--filter=)?(?:name|label|ancestor|dangling)=./.test(value));
          if (operands.some(({ from }) => !from.every(isFiltered)))
            recorder.mark("destructive", "removes containers or images of any project");
        },
      },
    },
  },
  "docker-compose podman-compose": { ...COMPOSE, logins: DOCKER },
};
