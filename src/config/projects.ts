import { withHome } from "./locations.ts";
import { checkoutAt, realFolder } from "./repository.ts";
import type { ProjectSettings, Settings } from "./schema.ts";

/** By a repository's main folder, what its `origin` names, as `scope.names` spells it. */
export type Origins = Readonly<Record<string, readonly string[]>>;

/** The key under `[projects]` that names this real folder, however it is spelled. */
export const projectKeyOf = ({ projects = {} }: Settings, folder: string): string | undefined =>
  Object.keys(projects).find((key) => realFolder(withHome(key)) === folder);

function tableOf(settings: Settings, folder: string): ProjectSettings | undefined {
  const key = projectKeyOf(settings, folder);
  return key === undefined ? undefined : settings.projects?.[key];
}

function merged(settings: Settings, { scope, tools, ...rest }: ProjectSettings): Settings {
  const shared: Readonly<Record<string, string[] | undefined>> = settings.scope ?? {};
  const lists = Object.entries(scope ?? {}).map(([key, list = []]) => [key, [...(shared[key] ?? []), ...list]]);
  const byTool = Object.entries(tools ?? {}).map(([name, tool]) => [name, { ...settings.tools?.[name], ...tool }]);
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
  return [...folders].flatMap((one) => tableOf(settings, one) ?? []).reduce(merged, settings);
}

/** The repositories of a session's projects. One that the config says nothing of has its `origin`, with no set-up. */
export const repositoriesOf = (settings: Settings, origins: Origins): string[] =>
  Object.entries(origins).flatMap(([main, names]) => tableOf(settings, main)?.scope?.names ?? names);
