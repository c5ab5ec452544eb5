import picomatch from "picomatch";
import { holdsCredentials } from "../../knowledge/credentials.ts";
import { configuresGuard, runsLater } from "../../knowledge/runs-later.ts";
import { HOME_TOOLCHAINS, PACKAGE_CACHES, SHARED_TOOLCHAINS, SYSTEM_PROGRAMS } from "../../knowledge/toolchains.ts";
import { isWithin } from "../../text/within.ts";
import { type Access, isChange } from "../facts.ts";
import { absolute, type FileView, type ShellContext } from "./context.ts";

const DEVICE = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;
const INSTALLED = [...SYSTEM_PROGRAMS, ...SHARED_TOOLCHAINS];
const ABOUT_SYSTEM =
  /^\/(?:sys(?:\/|$)|(?:private\/)?etc\/(?:[\w-]+[-_](?:release|version)|hosts|hostname|resolv\.conf|timezone|localtime|shells|issue|ssl\/certs\b.*)$|proc\/(?:cpuinfo|meminfo|version|loadavg|uptime|mounts|stat|[^/]+\/(?:status|statm?|limits|io|net\/\w+)|sys\/.*)$)/;
const SYSTEM_SECRETS = /^\/(?:usr\/local|opt\/homebrew|home\/linuxbrew\/\.linuxbrew)\/(?:etc|var)(?:\/|$)/;
const TOOLCHAINS = [...HOME_TOOLCHAINS, ...PACKAGE_CACHES].map((template) => template.slice(1));
const KEY_FOLDERS = /\/(?:\.(?:ssh|aws|gnupg|kube|azure|password-store)|gcloud|keychains|keyrings)(?:\/|$)/i;
const SCRATCH = /^(?:\/private)?(?:\/var)?\/tmp(?:\/[^/]+|$)/;
const STALE_LOCK = /\/\.git\/(?:index|HEAD)\.lock$/;
const MATCH_LIMIT = 2_000;

export const isDisk = (path: string): boolean =>
  /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|r?disk|mmcblk|mapper\/|md\d|k?mem$)/.test(path);

export const isTemporary = (path: string, { home, project, temporary }: ShellContext): boolean =>
  (SCRATCH.test(path) || [temporary, "/dev/shm"].some((folder) => isWithin(path, folder))) &&
  ![home, project].some((folder) => isWithin(path, folder));

/** Whether an access is so ordinary that the policy need not hear of it, wherever the scope ends. */
export function isRoutine(access: Access, path: string, { files, home, project, state }: ShellContext): boolean {
  if (DEVICE.test(path)) return true;
  const real = files.realPath(path);
  if (isWithin(real, state)) return false;
  // Names alone give little away, except those of keys.
  if (access === "list") return !KEY_FOLDERS.test(real);
  if (isWithin(real, project) && !isWithin(home, project)) return access === "delete" && STALE_LOCK.test(real);
  const changes = isChange(access);
  const inHome = isWithin(real, home) ? real.slice(home.length) : undefined;
  if (inHome !== undefined) return !changes && TOOLCHAINS.some((folder) => isWithin(inHome, folder));
  const [scratch] = SCRATCH.exec(real) ?? [];
  const isOfSystem = ABOUT_SYSTEM.test(real) || INSTALLED.some((folder) => isWithin(real, folder));
  if (!scratch) return !changes && isOfSystem && !SYSTEM_SECRETS.test(real);
  if (scratch.endsWith("/tmp")) return access === "write" || access === "search";
  // Other programs keep their sockets in hidden folders here.
  const isSpecial =
    /\/tmp\/\.|toolfence|\/\*+$/i.test(real) ||
    configuresGuard(real) ||
    (changes && real.includes("/.") && runsLater(real));
  const plain = !isSpecial && !(real.includes("/.") && holdsCredentials(real, false));
  return plain && ![home, project, state].some((folder) => isWithin(folder, scratch));
}

/** The files that a pattern matches now, or `undefined` if there are too many to judge. */
export function matchesOf(pattern: string, files: FileView): string[] | undefined {
  const [root = "", ...segments] = pattern.split("/");
  let found = [root || "/"];
  for (const segment of segments) {
    if (!/[*?[(]/.test(segment)) {
      found = found.map((folder) => absolute(folder, segment));
      continue;
    }
    // Many stars in one pattern make matching slow.
    if (segment.length > 200 || segment.split(/\*+|\(/).length > 6) return undefined;
    const matches = picomatch(segment.replaceAll("[!", "[^"), { nonegate: true, nobrace: true, posix: true });
    found = found.flatMap((folder) =>
      files
        .list(folder)
        .filter((name) => matches(name))
        .map((name) => absolute(folder, name)),
    );
    if (found.length > MATCH_LIMIT) return undefined;
  }
  return found;
}
