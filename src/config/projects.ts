import { withHome } from "./locations.ts";
import { checkoutAt, realFolder } from "./repository.ts";
import type { ProjectSettings, Settings } from "./schema.ts";
import { overlaid } from "./tool-table.ts";

/** By a repository's main folder, what its `origin` names, as `scope.names` spells it. */
export type Origins = Readonly<Record<string, readonly string[]>>;

/** The tables under `[projects]` that name this real folder. `init` and the user may each have spelled it their own way. */
const tablesOf = ({ projects = {} }: Settings, folder: string): [key: string, table: ProjectSettings][] =>
  Object.entries(projects).filter(([key]) => realFolder(withHome(key)) === folder);

/** The key of the table to which an entry for this real folder is added. */
export const projectKeyOf = (settings: Settings, folder: string): string =>
  tablesOf(settings, folder)[0]?.[0] ?? folder;

/** The project's own `scope.names`, if it has such a list, even an empty one. */
export function projectNames(settings: Settings, folder: string): string[] | undefined {
  const lists = tablesOf(settings, folder).flatMap(([, { scope }]) => (scope?.names ? [scope.names] : []));
  return lists.length > 0 ? lists.flat() : undefined;
}

function merged(settings: Settings, { scope, tools, ...rest }: ProjectSettings): Settings {
  const shared: Readonly<Record<string, string[] | undefined>> = settings.scope ?? {};
  const lists = Object.entries(scope ?? {}).map(([key, list = []]) => [key, [...(shared[key] ?? []), ...list]]);
  const byTool = Object.entries(tools ?? {}).map(([name, tool]) => [name, overlaid(settings.tools?.[name], tool)]);
  return {
    ...settings,
    ...rest,
    ...(scope && { scope: { ...shared, ...Object.fromEntries(lists) } }),
    ...(tools && { tools: { ...settings.tools, ...Object.fromEntries(byTool) } }),
  };
}

/** The settings with those of one project over them: first its repository's table, then that of the folder itself. */
export function settingsIn(settings: Settings, folder: string, main?: string): Settings {
  if (!settings.projects) return settings;
  const folders = new Set([main ?? checkoutAt(folder).main, realFolder(folder)]);
  return [...folders].flatMap((one) => tablesOf(settings, one).map(([, table]) => table)).reduce(merged, settings);
}

/** The repositories of a session's projects. One that the config says nothing of has its `origin`, with no set-up. */
export const repositoriesOf = (settings: Settings, origins: Origins): string[] =>
  Object.entries(origins).flatMap(([main, names]) => projectNames(settings, main) ?? names);
