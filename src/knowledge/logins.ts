import { inEach, type PathTemplate } from "./paths.ts";

/** What a program needs in order to act as the user. */
export interface LoginAccess {
  /** Files, folders and sockets. The first stands for the whole login. */
  readonly paths: readonly PathTemplate[];
  /** Environment variables, where `*` stands for any part of a name. */
  readonly variables: readonly string[];
  /** Those variables that name a socket or a helper program. */
  readonly pathVariables?: readonly string[];
  /** A file that the program writes anew at each use, beside the old one. It gets a copy, in a folder of its own. */
  readonly rewrites?: PathTemplate;
  /** Where its own settings name its servers: a file, and a pattern that captures each address. */
  readonly servers?: readonly [PathTemplate, RegExp];
}

/** The desktop's secret store, where several programs keep their token. */
const KEYCHAIN = { paths: ["~/Library/Keychains"], pathVariables: ["DBUS_SESSION_BUS_ADDRESS"] };

const GITHUB = {
  ...KEYCHAIN,
  paths: ["~/.config/gh", ...KEYCHAIN.paths],
  variables: ["GH_*", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
};
const AWS = { paths: ["~/.aws"], variables: ["AWS_*"] };
const GOOGLE_CLOUD = {
  paths: ["~/.config/gcloud", "~/.boto"],
  variables: ["CLOUDSDK_*", "GOOGLE_*"],
  pathVariables: ["GOOGLE_APPLICATION_CREDENTIALS"],
};
const AZURE = { paths: ["~/.azure"], variables: ["AZURE_*"] };

export const LOGINS: Readonly<Record<string, LoginAccess>> = {
  ssh: { paths: ["~/.ssh"], variables: [], pathVariables: ["SSH_AUTH_SOCK"] },
  gpg: { paths: ["~/.gnupg", "/run/user/*/gnupg"], variables: [] },
  // Git's credential helper is often `gh`, or the editor that started the agent.
  git: {
    paths: [
      ...inEach(
        ["~"],
        ".git-credentials",
        ".netrc",
        ".gitconfig",
        ".config/git",
        ".git-credential-cache",
        ".cache/git",
      ),
      ...GITHUB.paths,
    ],
    variables: GITHUB.variables,
    rewrites: "~/.git-credentials",
    pathVariables: [
      ...KEYCHAIN.pathVariables,
      ...["GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE", "VSCODE_GIT_ASKPASS_NODE", "VSCODE_GIT_ASKPASS_MAIN"],
    ],
  },
  gh: GITHUB,
  docker: {
    paths: ["~/.docker", "/var/run/docker.sock", "/run/user/*/docker.sock", "/run/user/*/podman", "~/.colima"],
    variables: ["DOCKER_*"],
    pathVariables: ["DOCKER_HOST"],
  },
  aws: AWS,
  gcloud: GOOGLE_CLOUD,
  azure: AZURE,
  // A cluster's token usually comes from its cloud's own program.
  kubernetes: {
    paths: ["~/.kube", "~/.minikube", ...[AWS, GOOGLE_CLOUD, AZURE].flatMap(({ paths }) => paths)],
    variables: [AWS, GOOGLE_CLOUD, AZURE].flatMap(({ variables }) => variables),
    pathVariables: ["KUBECONFIG"],
    servers: ["~/.kube/config", /^\s*server: "?([^\s"]+)/gm],
  },
  npm: { paths: ["~/.npmrc", "~/.yarnrc.yml"], variables: ["NPM_*", "NODE_AUTH_TOKEN", "YARN_NPM_*"] },
};

/** The settings among those files. They can name a program or let someone log in, and hold no token to refresh. */
export const LOGIN_SETTINGS: readonly PathTemplate[] = [
  ...inEach(["~"], ".gitconfig", ".config/git/config"),
  ...inEach(["~/.ssh"], "config", "rc", "authorized_keys"),
];

/** The login with which a package manager publishes, where it is not kept under the program's own name. */
export const publishingLogin = (program: string): string => (/^(?:pnpm|yarn|bun)$/.test(program) ? "npm" : program);

/** The programs whose login is not kept under their own name. */
const SERVICES: Readonly<Record<string, LoginAccess>> = {
  cargo: { paths: ["~/.cargo/credentials*"], variables: ["CARGO_REGISTR*"] },
  twine: { paths: ["~/.pypirc"], variables: ["TWINE_*"] },
  psql: { paths: ["~/.pgpass", "~/.pg_service.conf"], variables: ["PG*"] },
  mysql: { paths: ["~/.my.cnf"], variables: ["MYSQL_*"] },
  glab: { paths: ["~/.config/glab-cli"], variables: ["GITLAB_*"] },
  heroku: { paths: ["~/.netrc"], variables: ["HEROKU_*"] },
  flyctl: { paths: ["~/.fly"], variables: ["FLY_*"] },
  vercel: { paths: ["~/.local/share/com.vercel.cli", "APP/com.vercel.cli"], variables: ["VERCEL_*"] },
  wrangler: { paths: ["~/.wrangler", "~/.config/.wrangler"], variables: ["CLOUDFLARE_*"] },
  terraform: { paths: ["~/.terraform.d", ...AWS.paths], variables: ["TF_*", ...AWS.variables] },
};

/** A login that is not in the table is looked for where programs usually keep theirs. */
export function loginAccess(name: string): LoginAccess {
  const listed = [LOGINS, SERVICES].find((table) => Object.hasOwn(table, name))?.[name];
  if (listed) return listed;
  if (!/^[a-z][a-z\d-]+$/.test(name)) return { paths: [], variables: [] };
  return { paths: [`~/.${name}`, `~/.config/${name}`], variables: [`${name.toUpperCase().replaceAll("-", "_")}_*`] };
}
