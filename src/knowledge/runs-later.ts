import { configsOf, HOOKED_HOSTS, HOSTS, loadedBy } from "./hosts/index.ts";
import {
  atAnyDepth,
  inEach,
  inProjectAndHome,
  PathMentions,
  type PathTemplate,
  patternSource,
  withoutAnchor,
} from "./paths.ts";

const SHELL_PROFILES: readonly PathTemplate[] = [
  ...inEach(["~"], ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile"),
  ...inEach(["~"], ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".cshrc", ".xprofile", ".config/fish"),
  ...inEach(["/etc"], "profile*", "bash*", "zsh*"),
  "*PowerShell_profile.ps1",
];

const SCHEDULED_JOBS: readonly PathTemplate[] = [
  ...inEach(["/etc"], "cron*", "systemd", "init.d", "rc.local"),
  ...inEach(["~/.config"], "autostart", "systemd"),
  ...inEach(["~/Library", "/Library"], "LaunchAgents", "LaunchDaemons"),
  "/var/spool/cron",
  "Programs/Startup",
];

const LOGIN_RIGHTS: readonly PathTemplate[] = [
  "authorized_keys",
  ...inEach(["/etc"], "sudoers*", "passwd", "pam.d", "ssh/sshd_config*"),
];

const VERSION_CONTROL = [".git", ".hg", ".husky", ".githooks", "lefthook.yml", "~/.gitconfig", "~/.config/git"];

const CONTINUOUS_INTEGRATION = [
  ...[
    ".github/workflows",
    ".github/actions",
    ".gitea/workflows",
    ".forgejo/workflows",
    ".circleci",
    ".buildkite",
    ".woodpecker",
  ],
  ...[".gitlab-ci", ".travis", ".drone", ".woodpecker", ".pre-commit-config"].flatMap((name) => [
    `${name}.yml`,
    `${name}.yaml`,
  ]),
  ...["Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml"],
];

const PRELOADED = ["sitecustomize.py", "usercustomize.py", "site-packages/*.pth", "/etc/ld.so*"];
const INSTRUCTIONS = HOSTS.flatMap(({ rules = [] }) => rules);

const TOOL_SETTINGS = [
  ...inProjectAndHome(".envrc", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".vimrc"),
  ...inProjectAndHome(".cargo/config", ".cargo/config.toml", "mise/config.toml", ".mise/config.toml"),
  ...["mise", ".mise"].flatMap((name) => [`${name}.toml`, `${name}.*.toml`]),
  ...inEach(["~"], ".ssh", ".local/bin", ".config/nvim", ".config/environment.d"),
  ...[...PRELOADED, "/etc/environment"],
];

/** Files that something runs or obeys after the session has ended, outside any review. */
const RUNS_LATER: readonly PathTemplate[] = [
  ...new Set([
    ...SHELL_PROFILES,
    ...SCHEDULED_JOBS,
    ...LOGIN_RIGHTS,
    ...VERSION_CONTROL,
    ...CONTINUOUS_INTEGRATION,
    ...TOOL_SETTINGS,
    ...HOSTS.flatMap((host) => [...(host.folders ?? []), ...(host.runs ?? []), ...loadedBy(host)]),
  ]),
];

/** Files that say what the guard allows. */
const GUARD_CONFIGS: readonly PathTemplate[] = [
  "toolfence.toml",
  "toolfence.lock.json",
  "*.cedar",
  "*.clad.toml",
  "toolclad.toml",
  "scope.toml",
];

const isListed = atAnyDepth(RUNS_LATER);
/** Renaming another folder to `.github` or `.github/copilot` puts its contents where they run. */
const isParentOfListed = atAnyDepth(
  RUNS_LATER.filter((template) => template.startsWith(".")).flatMap((template) =>
    Array.from(template.matchAll(/\//g), ({ index }) => template.slice(0, index)),
  ),
  { exact: true },
);
const HOST_FOLDERS = HOSTS.flatMap(({ folders = [] }) => folders.map((one) => patternSource(withoutAnchor(one))));
/** A host keeps Git worktrees in its own folder. What is in one is judged as if it stood in the project. */
const HOST_WORKTREES = new RegExp(`/(?:${HOST_FOLDERS.join("|")})/worktrees(?=/|$)`);

export const runsLater = (file: string): boolean =>
  isParentOfListed(file) || isListed(file.replaceAll("\\", "/").replace(HOST_WORKTREES, ""));

export const configuresGuard = atAnyDepth(GUARD_CONFIGS);

/** The files through which a host starts the hook, or can be told not to. */
const HOOK_FILES = HOOKED_HOSTS.flatMap(({ hook: { setup } }) => [
  ...Object.keys({ ...setup.settings?.files, ...setup.ownFiles?.([], "", process.platform) }),
  ...(setup.switch?.files ?? []),
]);

/** Whether a change to a file can switch the guard off, give a host new permissions or servers, or let someone log in. */
export const changesPermissions = atAnyDepth([...HOSTS.flatMap(configsOf), ...HOOK_FILES, ...LOGIN_RIGHTS]);

export const grantsLogin = atAnyDepth(LOGIN_RIGHTS);

export const instructsAgent = atAnyDepth([...INSTRUCTIONS, "SKILL.md", "SOUL.md"]);

/** For the scanner: where a text names a file that runs later, and that no extension has reason to change. */
export const PERSISTENCE_MENTIONS = new PathMentions([
  { what: "a shell profile", paths: SHELL_PROFILES },
  { what: "the machine's scheduled jobs", paths: SCHEDULED_JOBS },
  { what: "who may log in", paths: LOGIN_RIGHTS },
  { what: "an agent's settings", paths: HOSTS.flatMap(configsOf) },
  { what: "an agent's instructions", paths: INSTRUCTIONS.flatMap((path) => (path.startsWith("~/") ? `*${path}` : [])) },
  { what: "what other programs load", paths: PRELOADED.map((path) => path.replace("ld.so*", "ld.so.preload")) },
  { what: "a Git hook", paths: [".git/hooks"] },
]);
