import { DATA_DESCRIPTOR } from "../process/descriptors.ts";
import { systemCopyOf } from "../process/environment.ts";
import type { Launch } from "../process/start.ts";
import { Failure } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { inOrder, type Mount, mountOver, type Profile, showsRealFiles, statOf } from "./profile.ts";
import { seccompFilter } from "./seccomp.ts";

const PACKAGES = { bwrap: "bubblewrap", nsenter: "util-linux", bash: "bash" } as const;
const LOADS_CODE = /^(?:LD_|GCONV_PATH$)/;

export function systemProgram(name: keyof typeof PACKAGES): string {
  const found = systemCopyOf(name);
  if (found) return found;
  throw new Failure(
    `${name} is missing; install the package ${PACKAGES[name]}, as with \`sudo apt install ${PACKAGES[name]}\``,
  );
}

/**
 * Runs as process 1 of the command's own namespace. The kernel ends every other process there before this one is seen
 * to exit, so nothing is left running when bubblewrap returns. Its own report of a signal is kept off the command's
 * standard error.
 */
const INIT = 'trap : INT; exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); exit $?';

/** Dash starts sooner, but drops the variables with such names as `spring.profile`, and Bash's exported functions. */
function initShell(names: readonly string[]): string[] {
  const bash = names.some((name) => /\W/.test(name)) && systemCopyOf("bash");
  return [...(bash ? [bash, "--posix"] : ["/bin/sh"]), "-c", INIT, "toolfence"];
}

function mountFlags(mounts: readonly Mount[]): { flags: string[]; files: string[] } {
  const files: string[] = [];
  const placed: Mount[] = [];
  const flags: string[] = [];
  const emptyFolders: string[] = [];
  for (const mount of inOrder(mounts)) {
    const { path: at, access, source = at } = mount;
    const over = mountOver(placed, at);
    if (over?.access === "link") continue;
    if (access === "link" && showsRealFiles(over)) continue;
    if (access === "read" && source === at && over?.access === "read" && showsRealFiles(over)) continue;
    placed.push(mount);
    if (access === "link") flags.push("--symlink", source, at);
    else if (access === "scratch") flags.push("--perms", "0700", "--tmpfs", at);
    // Another sandbox can write here too, and could put a link to a secret in its place before it is mounted.
    else if (
      showsRealFiles(mount) &&
      placed.some((outer) => outer !== mount && outer.access === "write" && isWithin(at, outer.path))
    )
      flags.push(access === "read" ? "--ro-bind-fd" : "--bind-fd", String(DATA_DESCRIPTOR + files.push(at)), at);
    else if (access !== "hidden") flags.push(access === "read" ? "--ro-bind-try" : "--bind-try", source, at);
    else if (statOf(at)?.isDirectory()) {
      flags.push("--tmpfs", at);
      emptyFolders.push(at);
    } else flags.push("--ro-bind", "/dev/null", at);
  }
  // These are sealed last, since the mounts inside them need their mount points made.
  return { flags: [...flags, ...[...emptyFolders, "/"].flatMap((folder) => ["--remount-ro", folder])], files };
}

/** A `proxied` network is the one that the launch is started in: see `Namespaces`. */
export function bubblewrap(launch: Launch, { mounts, network, sharesProcesses, terminal }: Profile): Launch {
  const cwd = launch.cwd ?? process.cwd();
  const variables = Object.entries(launch.env ?? process.env);
  // The loader's variables may name a library in the project, so they are set only once the sandbox stands.
  const loading = variables.filter(([name]) => LOADS_CODE.test(name));
  const { flags, files } = mountFlags(mounts);
  const filter = seccompFilter()?.toString("base64");
  const args = [
    ...(filter ? ["--seccomp", String(DATA_DESCRIPTOR)] : []),
    ...["--unshare-user", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop", "ALL"],
    // In a session of its own it can neither type into the terminal nor signal our process group.
    ...["--new-session", "--die-with-parent"],
    ...(network === "none" ? ["--unshare-net"] : []),
    ...(sharesProcesses ? [] : ["--unshare-pid", "--as-pid-1"]),
    // Root may write the kernel's settings with no capability at all.
    ...["--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys", "--dev", "/dev"],
    ...loading.flatMap(([name, value = ""]) => ["--setenv", name, value]),
    ...(terminal ? ["--dev-bind", terminal, "/dev/tty"] : []),
    ...(mountOver(mounts, cwd)?.access === "link" ? [] : ["--dir", cwd]),
    ...flags,
    ...[
      "--chdir",
      cwd,
      "--",
      ...(sharesProcesses ? [] : initShell(variables.map(([name]) => name))),
      launch.command,
      ...launch.args,
    ],
  ];
  return {
    command: systemProgram("bwrap"),
    args,
    cwd,
    descriptors: { data: filter, files },
    env: Object.fromEntries(variables.filter(([name]) => !LOADS_CODE.test(name))),
  };
}
