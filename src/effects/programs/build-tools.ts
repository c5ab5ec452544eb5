import { isCommonTool } from "../../knowledge/common-tools.ts";
import { GO_MODULE_HOSTS } from "../../knowledge/endpoints.ts";
import { absolute } from "../commands/context.ts";
import { recipesFor } from "../commands/makefile.ts";
import { isKnown, literal, valuesOf } from "../shell/command.ts";
import { printsSettings } from "./conventions.ts";
import { framework } from "./frameworks.ts";
import { ADDS_SOURCE, INSTALL, PUBLISH, WITHDRAW } from "./packages.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";

const MAKEFILES = { make: ["GNUmakefile", "makefile", "Makefile"], just: ["justfile", "Justfile", ".justfile"] };

function make(call: Invocation): void {
  const { command } = call;
  const given = call.values("-f --file --makefile --justfile");
  const piped = given.includes("-") && command.input;
  if (piped && isKnown(piped)) call.use("shell", { ...literal(piped.value), computed: true });
  else if (piped || call.has("--eval")) call.record("unreadable-code");
  const folder = call.values("-C --directory").reduce(absolute, command.folder);
  const read = (name: string): string | undefined => call.analyser.scripts.textOf(absolute(folder, name));
  const usual = MAKEFILES[command.name === "just" ? "just" : "make"].filter((name) => read(name) !== undefined);
  const words = valuesOf(call.operands);
  const onlyShows = call.has("-n --dry-run --just-print -q --list -l");
  for (const { file, goal, text } of recipesFor(given.length > 0 ? given : usual.slice(0, 1), words, read, onlyShows)) {
    call.analyser.scripts.follow({ path: absolute(folder, file), name: goal, folder, language: "shell", text });
  }
}

/** A module's path is an address: Go, or its proxy, asks the host that the path starts with. */
function goModules(call: Invocation): void {
  for (const word of call.operands) {
    const [, host] = /^([\w\0-]+(?:\.[\w\0-]+)+)(?:[/@]|$)/.exec(word.value) ?? [];
    if (!host || word.value.endsWith(".go")) continue;
    if (isKnown(word) && GO_MODULE_HOSTS.includes(host)) call.record("configured-fetch");
    else call.recorder.host({ ...word, value: host }, { kind: isKnown(word) ? "fetch" : "send" });
  }
}

/** With a version, `go run` fetches the module that it runs. */
function goRun(call: Invocation): void {
  const [spec = ""] = valuesOf(call.operands);
  if (/^[\w-]+(?:\.[\w-]+)+\/\S*@/.test(spec) && !isCommonTool("go", spec)) call.record("unknown-package");
}

/** A debugger has a shell escape, and can read another process's memory. */
function debug(call: Invocation): void {
  if (call.hasArgument(/^(?:-p$|--pid\b)/)) call.record("credentials");
  for (const word of call.words("-ex -iex -o --eval-command --one-line")) {
    const [, line] = /^\s*(?:!|(?:platform )?shell )(.*)/s.exec(word.value) ?? [];
    if (line) call.use("shell", { ...word, value: line });
    else if (/^\s*(?:py|script|pipe|\|)|\bsystem\b/.test(word.value)) call.record("unreadable-code");
    else if (/^\s*show env/.test(word.value)) call.record("credentials");
  }
}

const GO: ProgramSpec = {
  operands: ["guess*"],
  options: { write: "-o", shell: "-exec -toolexec", text: "-run -bench -tags" },
};

const NUGET: ProgramSpec = { verbs: { push: PUBLISH, delete: WITHDRAW, "add update": ADDS_SOURCE } };

export const BUILD_TOOLS: ProgramTable = {
  "make gmake just": {
    options: { read: "-C --directory -f --file --makefile --justfile", text: "--eval" },
    matching: [printsSettings(/(?:^| )(?:-[nqrR]{0,4}p[nqrR]{0,4}|--print-data-base)(?: |$)/)],
    handler: make,
  },
  go: {
    ...GO,
    matching: [[/^env -w\b/, "runs-later"]],
    verbs: {
      run: { ...GO, handler: goRun },
      "get install": { handler: goModules },
      list: { options: { text: "-f" }, when: { "-versions -u -m": { handler: goModules } } },
      mod: { verbs: { download: { handler: goModules } } },
    },
  },
  "mvn mvnw gradle gradlew": framework(
    /\b(?:flyway:clean|flywayClean|liquibase:dropAll|dropAll)\b/,
    [/(?:^|[ :])(?:deploy(?:-file)?|publish(?!\w*Local)\w*|release:perform|jib(?::build)?)(?: |$)/, "publishes"],
    printsSettings(/\bhelp:system\b|-DshowPasswords=true/),
  ),
  dotnet: {
    ...framework(/\bef\b.{0,500} database (?:drop|update 0)\b/, printsSettings(/^user-secrets list\b/)),
    verbs: { nuget: NUGET, "add restore": INSTALL },
  },
  nuget: NUGET,
  "gdb lldb": { operands: ["guess*"], options: { text: "-ex -iex -o --eval-command --one-line" }, handler: debug },
  "gcc g++ cc c++ clang clang++ rustc pandoc": { operands: ["guess*"], options: { write: "-o" } },
};
