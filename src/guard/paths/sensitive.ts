import picomatch from "picomatch";

/** Each name may stand at any depth, and a folder covers all that it holds. Letter case is ignored, as on most disks. */
function anyOf(names: readonly string[]): (file: string) => boolean {
  let test: ((file: string) => boolean) | undefined;
  return (file) => {
    test ??= picomatch(
      names.map((name) => `**/${name}{,/**}`),
      { dot: true, nocase: true, flags: "is" },
    );
    // Windows ignores a name's trailing dots and spaces, and reads `name::$DATA` as `name`.
    return test(
      file
        .split(/[\\/]/)
        .map((name) => name.replace(/::\$data$/i, "").replace(/(?<=[^. ])[. ]+$/, ""))
        .join("/"),
    );
  };
}

const credentials = anyOf([
  ".{ssh,aws,gnupg,password-store}",
  ".kube/config",
  ".docker/config.json",
  ".azure/*{token,credential}*",
  ".config/{gcloud,op,rclone,doctl,hub}",
  ".config/{gh/hosts.yml,git/credentials,github-copilot}",
  ".{netrc,pypirc,pgpass,my.cnf,git-credentials,vault-token,s3cfg,boto,htpasswd,claude.json}",
  "_netrc",
  ".{cargo,gem,terraform.d}/credentials*",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".gemini/oauth_creds.json",
  ".cache/huggingface/token",
  ".{bash,zsh,python,psql,mysql,node_repl}_history",
  ".env",
  ".env.*",
  ".dev.vars",
  "secrets.{json,yml,yaml,toml,env}",
  "id_{rsa,dsa,ecdsa,ed25519}*",
  "*.{pem,key,p12,pfx,jks,keystore,ppk,kdbx,tfstate}",
  "{credentials,service-account,service_account}.json",
  "Library/Keychains",
  ".local/share/keyrings",
  "{Login Data,logins.json,key4.db,cookies.sqlite,wallet.dat}",
  "{Default,Network,Profile *}/Cookies",
  "etc/{shadow,gshadow,ssl/private}",
  "run/secrets",
  "proc/**/{environ,mem}",
]);
const homeCredentials = anyOf([
  ".{npmrc,yarnrc.yml}",
  ".{kube,docker,azure}",
  ".config/gh",
  ".m2/settings.xml",
  ".gradle/gradle.properties",
]);
const publicFiles =
  /(\.pub|[\\/]known_hosts|[\\/]\.env(\.\w+)?\.(example|sample|template|dist|defaults|schema)|[\\/](ca|cacert|cert|chain|fullchain|public|pubkey)\.pem)$/i;

const virtualEnvironment = /[\\/]\.env(?=[\\/](bin|lib|lib64|include|Scripts)[\\/])/;

/** A project's `.npmrc` is ordinary; the one in the home folder holds a token. */
export const holdsCredentials = (file: string, inScope: boolean): boolean =>
  !publicFiles.test(file) && (credentials(file.replace(virtualEnvironment, "")) || (!inScope && homeCredentials(file)));

const startsCode = anyOf([
  ".{git,hg,husky,githooks,circleci,buildkite,devcontainer}",
  ".github/{workflows,actions,hooks,agents,prompts,skills,instructions,copilot-instructions.md}",
  ".{gitlab-ci,travis,drone,pre-commit-config}.{yml,yaml}",
  "{Jenkinsfile,azure-pipelines.yml,bitbucket-pipelines.yml,lefthook.yml}",
  ".{claude,cursor,codex,gemini,windsurf,codeium,devin,cline,roo,kiro,amazonq,continue,opencode,goose,agents,copilot,zed}",
  ".{claude-plugin,mcp.json,claude.json,cursorrules,windsurfrules,clinerules,roomodes,goosehints}",
  "{CLAUDE,CLAUDE.local,AGENTS,GEMINI}.md",
  "{claude_desktop_config,cline_mcp_settings,mcp_settings,mcp_config,opencode}.{json,jsonc}",
  "{.vscode,Code/User}/{tasks,settings,launch,mcp}.json",
  ".{bashrc,bash_profile,bash_login,bash_logout,bash_aliases,profile,zshrc,zshenv,zprofile,zlogin,cshrc,envrc,xprofile}",
  ".{gitconfig,npmrc,yarnrc,yarnrc.yml,pnpmfile.cjs,vimrc}",
  ".config/{fish,autostart,systemd,git,nvim,zed,goose,opencode,environment.d}",
  ".local/bin",
  ".ssh",
  "{sitecustomize,usercustomize}.py",
  "site-packages/*.pth",
  "*PowerShell_profile.ps1",
  "Library/{LaunchAgents,LaunchDaemons}",
  "Programs/Startup",
  "etc/{cron*,profile*,bash*,zsh*,systemd,init.d,rc.local,sudoers*,ld.so*,environment}",
  "var/spool/cron",
]);
// Renaming another folder to one of these names puts its contents where they run.
const parentsOfCode = /(^|[\\/])\.(github|vscode)$/i;
const worktree = /[\\/]\.(claude|cursor|codex)[\\/]worktrees(?=[\\/][^\\/]+[\\/])/;

/** Whether something runs or obeys this file later: agent settings, shell profiles, `.git/`, CI workflows. */
export const runsLater = (file: string): boolean => parentsOfCode.test(file) || startsCode(file.replace(worktree, ""));

export const configuresGuard = anyOf([
  "toolfence.toml",
  "toolfence.lock.json",
  "*.cedar",
  "*.clad.toml",
  "toolclad.toml",
  "scope.toml",
]);
