import { setOf } from "../../text/words.ts";
import { lineOf } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import { printsSettings, UNLISTED } from "./conventions.ts";
import { KILL, PROTECTION, PROTECTIVE_SERVICES } from "./kill.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";
import { TYPED_PASSWORD } from "./text.ts";

const ADMIN: ProgramSpec = { facts: ["admin"] };
const DESTRUCTIVE: ProgramSpec = { facts: ["destructive"] };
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
  "kill pkill killall": { ...KILL, selfContained: true },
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
  [`mkfs mke2fs mkswap wipefs sgdisk blkdiscard lvremove vgremove cryptsetup shutdown reboot halt poweroff
    telinit killall5 format-volume clear-disk diskpart bcdedit stop-computer restart-computer`]: DESTRUCTIVE,
  "diskutil zfs zpool tmutil": { matching: [[/erase|destroy|delete|partition|zero/i, "destructive"]] },
  "init format": { matching: [[/^(?:[06]$|[a-z]:)/i, "destructive"]] },
  history: { when: { "-c": { facts: ["tampering"], what: RECORD }, "-w": DESTRUCTIVE } },
  unset: { selfContained: true, matching: [[/\bHISTFILE\b/, "tampering", RECORD]] },
  crontab: {
    ...SCHEDULES,
    when: { "-r": { ...DESTRUCTIVE, what: "deletes every scheduled job" }, "-l": { facts: [] }, "-e": RUNS_LATER },
  },
  "at batch systemd-run register-scheduledtask new-service set-itemproperty new-itemproperty setx update-rc.d":
    RUNS_LATER,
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
