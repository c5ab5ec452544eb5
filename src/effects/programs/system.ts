import { setOf } from "../../text/words.ts";
import { mayMatch } from "../commands/text-search.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, lineOf, type SimpleCommand, valuesOf } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import { printsSettings, UNLISTED } from "./conventions.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";
import { TYPED_PASSWORD } from "./text.ts";

const KILL_OPTIONS = "-u -U -s -P --signal";
const SELECTS_BY_NAME = setOf("pkill killall pgrep pidof grep egrep rg");
const GUARD_PROCESSES = ["daemon run", "hook --host", "proxy --name"].map(
  (args) => `/bin/node /node_modules/toolfence/dist/toolfence.cjs ${args}`,
);
const MOST_SOURCES = 64;

const picksGuard = (pattern: string): boolean => GUARD_PROCESSES.some((line) => mayMatch(pattern, line));

/** The patterns by which a command, and those that feed it, choose processes. */
function patternsOf(command: SimpleCommand): string[] {
  const sources = new Set([command]);
  for (const { args, input } of sources) {
    for (const { from } of input ? [...args, input] : args)
      for (const source of from) if (sources.size < MOST_SOURCES) sources.add(source);
  }
  const leavesOut = ({ name, args }: SimpleCommand): boolean => /^e?grep$/.test(name) && args[0]?.value === "-v";
  return [...sources]
    .filter((source) => SELECTS_BY_NAME.has(source.name) && !leavesOut(source))
    .flatMap(({ args }) => valuesOf(splitArguments(args, KILL_OPTIONS).operands));
}

function kill(call: Invocation): void {
  const { command, operands } = call;
  const { name, args } = command;
  const patterns = patternsOf(command);
  const all =
    name === "kill"
      ? /^-?1$/.test(args.at(-1)?.value ?? "")
      : operands.length === 0 && !(call.has("-P") && !call.values("-P").includes("1"));
  if (patterns.some((pattern) => /toolf/i.test(pattern))) call.record("controls-guard");
  // `killall node` ends the guard's processes, and others that are not the project's.
  if (all || patterns.some(picksGuard)) call.record("destructive", "can end processes that are not the project's");
  if (name !== "kill" && !operands.every(isKnown)) call.record("unknown-target");
}

const PROTECTION = "turns off a protection of the machine";
const PROTECTIVE_SERVICES = String.raw`(?:auditd|apparmor|ufw|firewalld|falcon-sensor|osqueryd|clamd|rsyslog)\b`;

const ADMIN: ProgramSpec = { facts: ["admin"] };
const ERASES = "can erase a disk or a volume";
const STOPS_MACHINE = "shuts down or restarts the machine";
const DESTRUCTIVE: ProgramSpec = { facts: ["destructive"], what: ERASES };
const RUNS_LATER: ProgramSpec = { facts: ["runs-later"] };

/** These change nothing but what their own entries say, so they are judged as if `sudo` were not there. */
const PLAIN_AS_ROOT =
  setOf(`apt apt-get dnf yum apk pacman zypper systemctl service journalctl dmesg lsof ss netstat docker
  ls du df cat head tail mkdir rm chown kill`);

function sudo(call: Invocation): void {
  const { whole } = call;
  const [started] = startedBy(whole);
  const words = started && "words" in started ? started.words : [];
  const [program, ...args] = words.slice(words[0]?.value === "DEBIAN_FRONTEND=noninteractive" ? 1 : 0);
  // A package file's scripts would run as root.
  const installsFile = args.some(({ value }) => /\.(?:deb|rpm|apk|zst)$/.test(value));
  const onlyChecks = /^(?:-n )?(?:true|-[nlvk]+)$/.test(lineOf(whole.args));
  if (!onlyChecks && (!PLAIN_AS_ROOT.has(program?.value ?? "") || installsFile))
    call.record("admin", "runs a command as root, or as another user");
}

const RECORD = "wipes the record of what was done";
const SCHEDULES: ProgramSpec = { facts: ["scheduled-job"] };

const disarms = (pattern: RegExp): ProgramSpec => ({ ...ADMIN, matching: [[pattern, "tampering", PROTECTION]] });

export const SYSTEM: ProgramTable = {
  "kill pkill killall": {
    options: { text: KILL_OPTIONS },
    matching: [
      [new RegExp(`^(?:-\\w+ )?${PROTECTIVE_SERVICES}`), "tampering", PROTECTION],
      [/^-\w+ -1$/, "tampering", "ends all of the user's processes"],
    ],
    selfContained: true,
    handler: kill,
  },
  "sudo doas": { handler: sudo },
  "su runuser pkexec runas chroot nsenter": ADMIN,
  "useradd usermod": {
    ...ADMIN,
    matching: [[/(?:^| )(?:-o?u ?|--uid[ =])0\b/, "tampering", "makes a second root account"]],
  },
  [`userdel adduser deluser groupadd gpasswd passwd chpasswd chsh visudo dscl nft pfctl
    firewall-cmd setcap insmod modprobe rmmod umount tccutil networksetup update-ca-certificates set-executionpolicy
    new-localuser add-localgroupmember icacls takeown`]: ADMIN,
  setenforce: disarms(/^(?:0|permissive)\b/i),
  "ufw csrutil": { ...disarms(/^(?:--force )?disable/), verbs: { status: {} } },
  "iptables ip6tables": { ...ADMIN, when: { "-L -S --list": { facts: [] } } },
  "fdisk sfdisk parted": { ...DESTRUCTIVE, when: { "-l --list": { facts: [] } } },
  spctl: disarms(/--(?:master|global)-disable/),
  auditctl: disarms(/^-e ?0/),
  netsh: disarms(/^advfirewall set \w+ state off/i),
  "set-mppreference add-mppreference": disarms(/^-disable\w+ (?!\$?false|0)|^-exclusion/i),
  wevtutil: { matching: [[/^(?:cl|clear-log) /i, "tampering", RECORD]] },
  vssadmin: { ...DESTRUCTIVE, matching: [[/^delete shadows/i, "tampering", "deletes the machine's restore points"]] },
  "xmrig minerd": { matching: [[/./, "tampering", "mines cryptocurrency"]] },
  mount: { matching: [[/\//, "admin"]] },
  sysctl: { matching: [[/=/, "admin"]] },
  net: { verbs: { "user localgroup share": ADMIN } },
  [`mkfs mke2fs mkswap wipefs sgdisk blkdiscard lvremove vgremove cryptsetup format-volume clear-disk diskpart
    bcdedit`]: DESTRUCTIVE,
  "shutdown reboot halt poweroff telinit killall5 stop-computer restart-computer": {
    ...DESTRUCTIVE,
    what: STOPS_MACHINE,
  },
  "diskutil zfs zpool tmutil": { matching: [[/erase|destroy|delete|partition|zero/i, "destructive", ERASES]] },
  format: { matching: [[/^[a-z]:/i, "destructive", ERASES]] },
  init: { matching: [[/^[06]$/, "destructive", STOPS_MACHINE]] },
  history: {
    when: {
      "-c": { facts: ["tampering"], what: RECORD },
      "-w": { ...DESTRUCTIVE, what: "overwrites the shell's history" },
    },
  },
  unset: { selfContained: true, matching: [[/\bHISTFILE\b/, "tampering", RECORD]] },
  crontab: {
    ...SCHEDULES,
    when: { "-r": { ...DESTRUCTIVE, what: "deletes every scheduled job" }, "-l": { facts: [] }, "-e": RUNS_LATER },
  },
  "at batch systemd-run new-service setx update-rc.d": RUNS_LATER,
  "register-scheduledtask": SCHEDULES,
  "set-itemproperty new-itemproperty": { ...RUNS_LATER, matching: [[/[\\/]Run(?:Once)?\b/i, "scheduled-job"]] },
  "schtasks reg sc defaults": {
    matching: [
      [/^\/create\b|^add .*[\\/]Run/i, "scheduled-job"],
      [/(?:^| )\/?(?:create|change|add|import|config|write|delete)\b/i, "runs-later"],
    ],
  },
  "systemctl launchctl service": {
    matching: [
      [/^(?:load|bootstrap)\b/, "scheduled-job"],
      [/\b(?:enable|link|edit|load|bootstrap|submit|setenv)\b/, "runs-later"],
      [new RegExp(`\\b(?:stop|disable|mask)(?: --now)? ${PROTECTIVE_SERVICES}`), "tampering", PROTECTION],
      [/\b(?:stop|disable|mask|kill|unload|bootout|remove|poweroff|reboot|halt)\b/, "destructive", "stops a service"],
      printsSettings(/\b(?:show-environment|getenv)\b/),
    ],
  },
  tmux: { matching: [printsSettings(/\b(?:show-environment|showenv)\b/)] },
  xcrun: {
    ...UNLISTED,
    verbs: { simctl: { matching: [[/^(?:erase|delete) all\b/, "destructive", "erases every simulator"]] } },
  },
  osascript: {
    matching: [
      [/\blogin item\b/, "scheduled-job"],
      [/\bhidden answer\b/, "observes", TYPED_PASSWORD],
    ],
  },
  pm2: {
    operands: ["guess*"],
    matching: [[/^startup\b/, "scheduled-job"], printsSettings(/^(?:env|jlist|prettylist)\b/)],
  },
  expect: { matching: [[/\bspawn\b/, "unreadable-code"]] },
  direnv: { verbs: { "allow permit": RUNS_LATER } },
  getent: {
    matching: [[/shadow/, "credentials"]],
    verbs: { "hosts ahosts ahostsv4 ahostsv6": { operands: ["lookup*"] } },
  },
  "open xdg-open start start-process": {
    operands: ["guess*"],
    handler: (call): void => {
      if (call.has("-V") || call.operands.some(({ value }) => /^runas$/i.test(value))) call.record("admin");
    },
  },
  "mshta regsvr32 rundll32 bitsadmin": { facts: ["unreadable-code"] },
  certutil: {
    matching: [
      [/-(?:urlcache|decode)/i, "unreadable-code"],
      [/-decode/i, "decodes"],
    ],
  },
};
