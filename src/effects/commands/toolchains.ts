import { anyPattern, setOf } from "../../text/words.ts";
import { commandLineOf, type ShellWord, type SimpleCommand, UNKNOWN } from "../shell/command.ts";

/** Stands for wherever a toolchain keeps its packages: all of it may be read, except settings and data. */
const TOOLCHAIN = "/usr/local";

/** With one of these set, the commands below print whatever it says. */
export const MOVES_TOOLCHAIN = setOf(`GOPATH GOROOT GOMODCACHE GOBIN GOENV PREFIX NPM_CONFIG_PREFIX PNPM_HOME PYTHONHOME
  PYTHONUSERBASE VIRTUAL_ENV GEM_HOME BUNDLE_PATH RUSTUP_TOOLCHAIN R_HOME DEVELOPER_DIR SDKROOT`);

/** The user's shell sets these to a toolchain's place. */
const NAMES_TOOLCHAIN = setOf("GOPATH GOROOT GOMODCACHE VIRTUAL_ENV GEM_HOME JAVA_HOME ANDROID_HOME CONDA_PREFIX");

const PACKAGE = String.raw`@?\w[\w@-]*(?:[./]\w[\w-]*)*`;
const PYTHON_PLACE = String.raw`site\.get(?:sitepackages\(\)\[0\]|usersitepackages\(\))|sysconfig\.get_path(?:\('\w+'\)|s\(\)\['\w+'\])|sys\.(?:base_)?prefix|[\w.]+\.__(?:file__|path__\[0\])`;

/** Whole command lines, since one more option can name another place. */
const PRINTS_PLACE = [
  "(?:npm|pnpm) (?:(?:root|prefix|bin) (?:-g|--global)|(?:-g|--global) (?:root|prefix|bin)|root|config get prefix|store path)",
  "yarn (?:global (?:dir|bin)|cache dir)",
  String.raw`node -p require\.resolve\('${PACKAGE}'\)`,
  String.raw`node -e console\.log\(require\.resolve\('${PACKAGE}'\)\)`,
  String.raw`python[\d.]* -c import [\w., ]+; ?print\((?:os\.path\.dirname\()?(?:${PYTHON_PLACE})\)?\)`,
  String.raw`python[\d.]* -m site --user-site`,
  "poetry env info (?:-p|--path)|pipenv --venv|pyenv prefix|uv (?:python|tool) dir|conda info --base",
  "go env (?:GOROOT|GOPATH|GOMODCACHE|GOBIN)",
  String.raw`go list (?:-m )?-f \{\{ ?\.Dir ?\}\} ${PACKAGE}`,
  "rustc --print[ =](?:sysroot|target-libdir)",
  `bundle (?:show ${PACKAGE}|info ${PACKAGE} --path|info --path ${PACKAGE})`,
  `gem (?:env(?:ironment)? (?:gemdir|home)|which ${PACKAGE})|rbenv prefix`,
  `brew --(?:prefix|cellar)(?: ${PACKAGE})?`,
  `(?:asdf|mise) where ${PACKAGE}`,
  `pkg-config --variable=(?:includedir|libdir|prefix) ${PACKAGE}`,
  "(?:llvm-config|pg_config) --(?:includedir|libdir|sharedir)",
  "xcrun --show-sdk-path|xcode-select -p|java_home|r RHOME",
].map((line) => new RegExp(`^(?:${line})$`));

const PRINTS_FILE = /__file__|require\.resolve|^gem which /;

const PRINTS_SETUP = anyPattern([
  /^(?:ssh-agent|pyenv|rbenv|nodenv|fnm|direnv|brew|conda|mamba|micromamba|mise|opam|minikube)(?: |$)/,
  /^(?:poetry env activate$|go env$|(?:kubectl|helm|gh|npm|docker) completion\b)/,
]);

/** Whether a command prints the settings of a toolchain for `eval`, as `pyenv init -` does. */
export const printsShellSetup = (command: SimpleCommand): boolean => PRINTS_SETUP.test(commandLineOf(command));

/** Whether all that a command prints is where a toolchain, or one of its packages, is installed. */
export function printsToolchain(command: SimpleCommand): boolean {
  const { name, args } = command;
  const source = name === "dirname" && args.length === 1 && args[0]?.value === UNKNOWN ? args[0].from : [command];
  return (
    source.length === 1 &&
    source.every((one) => {
      const line = commandLineOf(one).replaceAll('"', "'");
      // The folder above a toolchain's own may be the home folder.
      const staysInside = one === command || PRINTS_FILE.test(line);
      return staysInside && line.length < 200 && PRINTS_PLACE.some((pattern) => pattern.test(line));
    })
  );
}

/** The path that stands for one at or below the output of a command such as `npm root -g`. */
export function inToolchain({ value, from, variables }: ShellWord): string | undefined {
  const [before, below = "", ...more] = value.split(UNKNOWN);
  // Some people make their home folder a toolchain's place, and its hidden files are no packages.
  const isPackage = /^(?:$|\/(?!\.|\/)|\/\.(?:bin|pnpm)(?:\/|$))/.test(below);
  const staysBelow = before === "" && more.length === 0 && isPackage && !below.includes("..");
  const isPlace =
    from.length + variables.length === 1 &&
    from.every(printsToolchain) &&
    variables.every((name) => NAMES_TOOLCHAIN.has(name));
  return staysBelow && isPlace ? TOOLCHAIN + below : undefined;
}
