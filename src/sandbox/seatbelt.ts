import type { Launch } from "../process/start.ts";
import { inOrder, type Mount, type Profile } from "./profile.ts";

/** What the C library asks of the system. The keychain, the pasteboard, launchd and name resolution are not among them. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.system.notification_center",
  "com.apple.bsd.dirhelper",
  "com.apple.logd",
  "com.apple.FSEvents",
];

const BASE = [
  "(version 1) (deny default)",
  "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)",
  "(allow signal process-info* (target same-sandbox))",
  '(allow file-read-data (literal "/")) (allow file-read* (subpath "/dev"))',
  '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+)$"))',
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(" ")})`,
];

const NETWORK: Readonly<Record<Profile["network"], string>> = {
  none: "",
  proxied: `(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))
    (deny network-outbound (remote ip "localhost:53"))`,
  open: '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder")) (allow system-socket)',
};

/** Seatbelt cannot put one file in the place of another, so whatever would need that stays closed. */
function ruleFor({ access, source }: Mount, place: string): string {
  if (source !== undefined || access === "scratch" || access === "link") return "";
  if (access === "hidden") return `(deny file-read-data file-write* ${place})`;
  return `(allow file-read* ${place}) (${access === "write" ? "allow" : "deny"} file-write* ${place})`;
}

/** The last rule that matches decides. Paths are passed as parameters, so no name can change the profile. */
export function seatbelt(launch: Launch, profile: Profile): Launch {
  const mounts = inOrder(profile.mounts);
  const rules = mounts.flatMap((mount, index) => [
    ruleFor(mount, `(subpath (param "P${index}"))`),
    `(deny file-write-unlink (literal (param "P${index}")))`,
  ]);
  const parameters = mounts.flatMap((mount, index) => ["-D", `P${index}=${mount.path}`]);
  const text = [...BASE, ...rules, NETWORK[profile.network]].filter(Boolean).join("\n");
  return {
    ...launch,
    command: "/usr/bin/sandbox-exec",
    args: [...parameters, "-p", text, launch.command, ...launch.args],
  };
}
