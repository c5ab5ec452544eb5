import path from "node:path";
import which from "which";
import { stateFolder, userConfigFile } from "../config/locations.ts";
import { checkoutAt, holdsHome } from "../config/repository.ts";
import { realPath } from "../guard/paths/resolve.ts";
import { isWithin } from "../text/within.ts";
import { wordPattern } from "../text/words.ts";

/** How a host starts this Toolfence. Every path is absolute, since a desktop app has a bare PATH. */
export interface Installation {
  readonly node: string;
  readonly script: string;
  /** The user's own config. The lock stands beside it. */
  readonly config: string;
  readonly state: string;
  /** Whether a variable chose the state folder. Hosts pass few variables on, so the command must then name it. */
  readonly stateMoved: boolean;
  readonly platform: NodeJS.Platform;
}

/** Folders whose links to Node last only as long as a shell or a project does. */
const TEMPORARY_FOLDER = wordPattern("fnm_multishells node_modules .direnv xfs-* yarn--*");
const PACKAGE_CACHE = wordPattern("_npx dlx dlx-* bunx-*");

const liesIn = (file: string, folder: RegExp): boolean => file.split(/[\\/]/).some((name) => folder.test(name));

/** A package manager's link outlives an upgrade, which the versioned path behind it does not. */
function stableNodePath(): string {
  const links = which.sync("node", { all: true, nothrow: true }) ?? [];
  // Hooks run outside the sandbox, and a command could point a link in the project elsewhere.
  const { root } = checkoutAt(process.cwd());
  const isInProject = (link: string): boolean => !holdsHome(root) && isWithin(link, root);
  const lasts = (link: string): boolean =>
    path.isAbsolute(link) &&
    !liesIn(link, TEMPORARY_FOLDER) &&
    !isInProject(link) &&
    realPath(link) === realPath(process.execPath);
  return links.find(lasts) ?? process.execPath;
}

export const thisInstallation = (): Installation => ({
  node: stableNodePath(),
  script: realPath(process.argv[1] as string),
  config: userConfigFile(),
  state: stateFolder(),
  stateMoved: Boolean(process.env.TOOLFENCE_HOME || process.env.XDG_STATE_HOME),
  platform: process.platform,
});

/** Such a copy may be cleaned away, and every hook would then fail. */
export const isInPackageCache = ({ script }: Installation): boolean => liesIn(script, PACKAGE_CACHE);
