import { inEach, type MovedBy, type PathTemplate } from "./paths.ts";

/** Programs and libraries that come with the system. */
export const SYSTEM_PROGRAMS: readonly PathTemplate[] = [
  ...inEach([""], "usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store", "opt/homebrew"),
  ...["/System/Library", "/System/Cryptexes", "/Library/Apple"],
];

/** The parts of `/etc` without which programs cannot start, tell the time or check a certificate. */
export const SYSTEM_BASICS: readonly PathTemplate[] = [
  ...inEach(["/etc"], "alternatives", "ld.so.cache", "localtime", "passwd", "group", "nsswitch.conf", "hosts"),
  ...inEach(["/etc"], "resolv.conf", "services", "protocols", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf"),
  ...inEach(["/etc"], "ca-certificates", "pki/tls/certs", "pki/ca-trust"),
  ...inEach(["/private/var"], "db/timezone", "select"),
];

/** Compilers and SDKs that are installed for every user, outside the system's own folders. */
export const SHARED_TOOLCHAINS: readonly PathTemplate[] = [
  ...inEach([""], "snap", "home/linuxbrew", "Applications"),
  ...inEach(["/Library"], "Developer", "Frameworks", "Java"),
  ...inEach(["/opt"], "conda", "miniconda3", "anaconda3", "venv", "ros", "rocm", "cuda", "java", "android-sdk"),
];

/** What a build may also read of the system. `/run` and most of `/var` are left out: they hold services' sockets and data. */
export const SYSTEM_SETTINGS: readonly PathTemplate[] = [
  ...inEach([""], "etc", "opt", "sys", "run/current-system", "nix/var/nix/profiles"),
  ...inEach(["/var"], "lib/dpkg", "lib/rpm", "lib/apt/lists", "cache/fontconfig"),
  ...SHARED_TOOLCHAINS.filter((folder) => !folder.startsWith("/opt/")),
];

/** Where the system keeps the certificate authorities that it trusts. */
export const CERTIFICATE_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Compilers, interpreters and version managers in the home folder. */
export const HOME_TOOLCHAINS: readonly PathTemplate[] = [
  ...inEach(["~"], ".rustup", ".nvm", ".pyenv", ".rbenv", ".rvm", ".asdf", ".volta", ".sdkman", ".ghcup", ".opam"),
  ...inEach(["~"], ".virtualenvs", ".nix-profile", ".cargo/bin", ".cargo/env", ".bun/bin", ".bun/install", ".deno/bin"),
  ...inEach(["~"], "miniconda", "miniconda3", "anaconda", "anaconda3", "miniforge", "miniforge3", "go/bin"),
  ...inEach(["~"], ".conda/envs", "mambaforge", "micromamba", "Library/Python", ".gem/ruby", ".jdks", ".gradle/jdks"),
  ...inEach(["~"], "Android/Sdk", "Library/Android/sdk", "Library/Java", "fvm/versions", ".cocoapods/repos"),
  ...inEach(["~"], ".platformio/packages", ".espressif/tools", ".dotnet/tools"),
  ...inEach(["~/.local"], "lib", "bin", "pipx"),
  ...inEach(["~/.local/share"], "mise", "fnm", "pnpm", "pipx", "virtualenvs", "uv/python", "uv/tools", "fonts"),
];

/** The variables that put a toolchain or a cache elsewhere. Of two that hold a path, the first decides. */
export const TOOLCHAINS_MOVED_BY: MovedBy = {
  JAVA_HOME: "~/.jdks",
  ANDROID_HOME: "~/Android/Sdk",
  NVM_DIR: "~/.nvm",
  PYENV_ROOT: "~/.pyenv",
  RUSTUP_HOME: "~/.rustup",
  CARGO_HOME: "~/.cargo",
  GRADLE_USER_HOME: "~/.gradle",
  GOMODCACHE: "~/go/pkg",
  GOPATH: "~/go",
  GOCACHE: "~/.cache/go-build",
  npm_config_cache: "~/.npm",
  PIP_CACHE_DIR: "~/.cache/pip",
  UV_CACHE_DIR: "~/.cache/uv",
  PLAYWRIGHT_BROWSERS_PATH: "~/.cache/ms-playwright",
  XDG_CACHE_HOME: "~/.cache",
};

/** Where package managers and build tools keep what they download. */
export const PACKAGE_CACHES: readonly PathTemplate[] = [
  ...inEach(["~"], ".npm/_cacache", ".npm/_logs", ".cargo/registry", ".cargo/git", "go/pkg", ".bun/install/cache"),
  ...inEach(["~"], ".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"),
  ...inEach(["~"], ".pub-cache/hosted", ".yarn/berry", ".local/share/pnpm/store"),
  "~/Library/Developer/Xcode/DerivedData",
  ...inEach(["~/.cache", "~/Library/Caches"], "ms-playwright", "puppeteer", "pypoetry", "go-build", "pip"),
  ...inEach(["~/.cache", "~/Library/Caches"], "Cypress", "electron", "composer", "golangci-lint"),
  ...inEach(["~/.cache"], "prisma", "huggingface/hub", "torch"),
];

/** Caches of whole programs, which a host's servers and hooks are started from. A sandbox gets its own. */
export const PROGRAM_CACHES: readonly PathTemplate[] = [
  "~/.npm/_npx",
  ...inEach(["~/.cache"], "uv", "yarn", "pnpm", "node", "node-gyp", "deno", "pre-commit", "ccache"),
];

/** Tools expect to write here, and nothing that they write has to last. */
export const HOME_SCRATCH: readonly PathTemplate[] = [
  ...inEach(["~"], ".cache", ".config", ".local/state", ".pki"),
  ...inEach(["~"], ".npm", ".cargo", ".gradle", ".m2"),
];

/** The user's own. The first outweighs the second. */
export const GIT_CONFIGS: readonly PathTemplate[] = ["~/.gitconfig", "~/.config/git/config"];

/** Settings that tools need in order to behave as usual. A few may hold a token among the rest. */
export const TOOL_DOTFILES: readonly PathTemplate[] = [
  ...inEach(["~"], ".gitignore*", ".gitattributes", ".gitmessage*"),
  ...inEach(["~/.config/git"], "ignore", "attributes"),
  ...inEach(["~"], ".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".condarc", ".cargo/config.toml"),
  ...inEach(["~/.config"], "pip/pip.conf", "uv/uv.toml", "go/env", "mise/config.toml"),
  ...["~/.config/jj/config.toml", "~/.jjconfig.toml", "~/.hgrc"],
  ...inEach(["~"], ".tool-versions", ".editorconfig", ".inputrc"),
];

/** Folders that a package manager fills with other people's files. */
export const DEPENDENCY_FOLDERS = [
  ...["node_modules", "site-packages", "dist-packages", "__pycache__", "vendor", "Pods", "target", "_deps", "deps"],
  ".terraform",
];

/** The sockets of database servers on this machine. Each name may end in `*`. */
export const DATABASE_SOCKETS: readonly PathTemplate[] = [
  ...["/run/postgresql", "/run/mysqld", "/var/run/postgresql", "/var/run/mysqld"],
  ...["/tmp/.s.PGSQL.*", "/tmp/mysql.sock", "/tmp/mongodb-*"],
];

/**
 * Folders in `/tmp` that the user's own programs obey: tmux runs what its socket there is told, and npm the code in
 * Node's cache. A sandbox gets its own, also while the real one is not yet in use.
 */
export const privateTemporaryNames = (uid: number): string[] => [`tmux-${uid}`, "node-compile-cache"];

/** Where a desktop, a terminal multiplexer, an agent host or Kerberos keeps its sockets and tickets in `/tmp`. */
export const TEMPORARY_SOCKETS: readonly PathTemplate[] = inEach(
  ["/tmp"],
  ...[".X11-unix", ".ICE-unix", "tmux-*", "ssh-*/agent.*", "cc-socks", "krb5cc_*"],
);
