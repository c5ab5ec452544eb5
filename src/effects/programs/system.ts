import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "../commands/usage.ts";
import { hasOption } from "../shell/arguments.ts";
import { isKnown } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import { KILL } from "./kill.ts";

const ADMIN: ProgramSpec = { marks: ["admin"] };
const CREDENTIALS: ProgramSpec = { marks: ["credentials"] };
const DESTRUCTIVE: ProgramSpec = { marks: ["destructive"] };
const RUNS_LATER: ProgramSpec = { marks: ["runs-later"] };

/** The subcommands that change nothing of the guard's. Any other, now or in a later version, is refused. */
const ONLY_LOOKS =
  /^(?:|help\b.*|(?:scan|verify|rules|hosts|doctor|suggest|config|policy|replay|audit (?:verify|export|tail|unknown|revoked)|manifest (?:validate|schema|test)|(?:approvals|pins) (?:list|show))(?: .*)?|approvals|pins|audit)$/s;

function toolfence(call: Invocation): void {
  const { args } = call.command;
  const line = call.operands.map((word) => word.value).join(" ");
  const help =
    args.at(-1)?.value === "--help" && call.options.length === 1 && !args.some(({ value }) => value === "--");
  if (!help && !ONLY_LOOKS.test(line)) call.findings.mark("controls-guard");
}

export const TOOLFENCE: ProgramSpec = {
  options: { write: "-o --output --out", text: "--config --tenant --format" },
  judge: toolfence,
};

/** These change nothing but what their own entries say, so they are judged as if `sudo` were not there. */
const PLAIN_AS_ROOT =
  setOf(`apt apt-get dnf yum apk pacman zypper systemctl service journalctl dmesg lsof ss netstat docker
  ls du df cat head tail mkdir rm chown kill`);

function sudo({ whole, findings }: Invocation): void {
  const [started] = startedBy(whole);
  const [program, ...args] = started && "words" in started ? started.words : [];
  // A package file's scripts would run as root.
  const installsFile = args.some(({ value }) => /\.(?:deb|rpm|apk|zst)$/.test(value));
  if (!PLAIN_AS_ROOT.has(program?.value ?? "") || installsFile) findings.mark("admin");
}

/** Another agent, started with its own guards off or given new servers, would act unwatched. */
const AGENT: ProgramSpec = {
  // What it is told counts as its user's own prompt, in a session that starts untainted.
  marks: ["send"],
  when: { "-v -V -h": { marks: [] } },
  verbs: { "mcp config doctor plugin extensions help": {} },
  matching: [
    [
      /(?:^| )(?:--(?:dangerously-\S+|yolo|allow-all\S*|trust-all-tools|bare|settings|setting-sources)|bypassPermissions|danger-full-access)\b/,
      "hidden-code",
    ],
    [
      /^(?:mcp (?:add|remove)|config (?:set|add|remove)|(?:plugins?|extensions?) (?:install|marketplace)|hooks)\b/,
      "runs-later",
    ],
  ],
};

export const SYSTEM: ProgramTable = {
  toolfence: TOOLFENCE,
  "claude codex gemini copilot cursor-agent": AGENT,
  "code cursor": { operands: ["guess*"], when: { "--install-extension --add-mcp": RUNS_LATER } },
  "kill pkill killall": KILL,
  "sudo doas": { judge: sudo },
  "su runuser pkexec runas chroot nsenter": ADMIN,
  [`useradd usermod userdel adduser deluser groupadd gpasswd passwd chpasswd chsh visudo dscl iptables ip6tables nft ufw pfctl
    firewall-cmd setenforce setcap insmod modprobe rmmod umount spctl csrutil tccutil networksetup update-ca-certificates netsh
    set-executionpolicy set-mppreference add-mppreference new-localuser add-localgroupmember icacls takeown`]: ADMIN,
  mount: { matching: [[/\//, "admin"]] },
  sysctl: { matching: [[/=/, "admin"]] },
  net: { verbs: { "user localgroup share": ADMIN } },
  [`mkfs mke2fs mkswap wipefs fdisk sfdisk sgdisk parted blkdiscard lvremove vgremove cryptsetup shutdown reboot halt poweroff
    telinit killall5 format-volume clear-disk diskpart vssadmin bcdedit stop-computer restart-computer`]: DESTRUCTIVE,
  "diskutil zfs zpool tmutil": { matching: [[/erase|destroy|delete|partition|zero/i, "destructive"]] },
  "init format": { matching: [[/^(?:[06]$|[a-z]:)/i, "destructive"]] },
  history: { when: { "-c -w": DESTRUCTIVE } },
  crontab: { ...RUNS_LATER, when: { "-r": DESTRUCTIVE, "-l": { marks: [] } } },
  "at batch systemd-run register-scheduledtask new-service set-itemproperty new-itemproperty setx update-rc.d":
    RUNS_LATER,
  "schtasks reg sc defaults": {
    matching: [[/(?:^| )\/?(?:create|change|add|import|config|write|delete)\b/i, "runs-later"]],
  },
  "systemctl launchctl service": {
    matching: [
      [/\b(?:enable|link|edit|load|bootstrap|submit|setenv)\b/, "runs-later"],
      [/\b(?:stop|disable|mask|kill|unload|bootout|remove|poweroff|reboot|halt)\b/, "destructive"],
    ],
  },
  expect: { matching: [[/\bspawn\b/, "hidden-code"]] },
  direnv: { verbs: { "allow permit": RUNS_LATER } },
  "security secret-tool keyring keyctl kwallet-query pass gopass op bw lpass vault doppler cmdkey get-credential get-secret get-storedcredential":
    CREDENTIALS,
  "docker-credential-osxkeychain docker-credential-desktop docker-credential-pass pbpaste gcore": CREDENTIALS,
  "ssh-add": { ...CREDENTIALS, when: { "-l -L": { marks: [] } } },
  "ssh-keygen": { options: { write: "-f", text: "-t -C -N -b" } },
  gpg: {
    operands: ["guess*"],
    options: { write: "-o --output" },
    matching: [[/--export-secret|--decrypt|(?:^| )-d\b/, "credentials"]],
  },
  "age rage": { operands: ["guess*"], options: { write: "-o --output" }, when: { "-d --decrypt": CREDENTIALS } },
  sops: { ...CREDENTIALS, when: { "-e --encrypt": { marks: [] } } },
  getent: {
    matching: [[/shadow/, "credentials"]],
    verbs: { "hosts ahosts ahostsv4 ahostsv6": { operands: ["lookup*"] } },
  },
  printenv: {
    judge: ({ operands, findings }): void => {
      if (operands.some((word) => namesSecret(word.value) || !isKnown(word))) findings.mark("credentials");
    },
  },
  "open xdg-open start start-process": {
    operands: ["guess*"],
    judge: (call): void => {
      if (hasOption(call, "-V") || call.operands.some(({ value }) => /^runas$/i.test(value)))
        call.findings.mark("admin");
    },
  },
  "mshta regsvr32 rundll32 bitsadmin": { marks: ["hidden-code"] },
  certutil: { matching: [[/-(?:urlcache|decode)/i, "hidden-code"]] },
};
