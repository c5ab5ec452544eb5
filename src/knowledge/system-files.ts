// What the files outside a user's home folder and project are. Paths are absolute, with links resolved.

import { isWithin } from "../text/within.ts";
import { SHARED_TOOLCHAINS, SYSTEM_PROGRAMS } from "./toolchains.ts";

const HARMLESS_DEVICE = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;
const DISK = /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|r?disk|mmcblk|mapper\/|md\d|k?mem$)/;
const TEMPORARY_ENTRY = /^(?:\/private)?(?:\/var)?\/tmp(?:\/[^/]+|$)/;

const PUBLIC_SETTING =
  /^(?:\/private)?\/etc\/(?:[\w-]+[-_](?:release|version)|hosts|hostname|resolv\.conf|timezone|localtime|shells|issue|ssl\/certs\b.*|profile\.d\/conda\.sh)$/;
const KERNEL_STATUS =
  /^\/sys(?:\/|$)|^\/proc\/(?:cpuinfo|meminfo|version|loadavg|uptime|mounts|stat|[^/]+\/(?:status|statm?|cmdline|comm|limits|io|net\/\w+)|sys\/.*)$/;
/** Here a package manager keeps its services' settings and data. */
const SERVICE_FILES =
  /^\/(?:usr\/local|opt\/homebrew|home\/linuxbrew\/\.linuxbrew)\/(?:etc(?!\/profile\.d\/)|var)(?:\/|$)/;
const INSTALLED = [...SYSTEM_PROGRAMS, ...SHARED_TOOLCHAINS];

export const isHarmlessDevice = (path: string): boolean => HARMLESS_DEVICE.test(path);

export const isDisk = (path: string): boolean => DISK.test(path);

/** The file or folder directly in `/tmp` that holds a path, or `/tmp` itself. */
export const temporaryEntryOf = (path: string): string | undefined => TEMPORARY_ENTRY.exec(path)?.[0];

/** Whether a file is installed software or describes the system, and so holds nothing of the user's. */
export const isPublicSystemFile = (path: string): boolean =>
  PUBLIC_SETTING.test(path) ||
  KERNEL_STATUS.test(path) ||
  (INSTALLED.some((folder) => isWithin(path, folder)) && !SERVICE_FILES.test(path));
