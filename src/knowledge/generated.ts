// Dependencies, caches and build output: what a tool makes again, so that nobody misses it.
import { setOf } from "../text/words.ts";

const TOOL_FOLDERS = setOf(`node_modules bower_components .pnpm-store __pycache__ .venv .tox .nox .mypy_cache
  .pytest_cache .ruff_cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .stack-work`);

/** People also give these names to folders of source, so they count only where git ignores them. */
const OUTPUT_FOLDERS = setOf(`dist build _build .build out .output target bin obj vendor deps Pods DerivedData venv
  .terraform coverage htmlcov .nyc_output cache .cache .vite _site storybook-static test-results playwright-report`);
const OUTPUT_FOLDER_PATTERN = /\.egg-info$|^cmake-build-/;
const OUTPUT_FILE = /\.(?:log|py[co]|class|o|obj|a|so|dylib|dll|exe|tsbuildinfo|sw[op])$|^\.(?:coverage|eslintcache)$/;
const LEFTOVER = /\.(?:orig|rej|tmp|log|py[co])$|~$|^(?:\.DS_Store|Thumbs\.db|nohup\.out)$/;

const IN_VIRTUAL_ENVIRONMENT = setOf(`pyvenv.cfg bin lib lib64 include share etc man Scripts Lib Include .gitignore
  .DS_Store`);

/** Whether a folder's listing shows a cache, or a virtual environment in which nobody keeps files of their own. */
export const listsOnlyGenerated = (names: readonly string[]): boolean =>
  names.includes("CACHEDIR.TAG") ||
  (names.includes("pyvenv.cfg") && names.every((name) => IN_VIRTUAL_ENVIRONMENT.has(name)));

export const isGeneratedFolder = (name: string, ignored: boolean): boolean =>
  TOOL_FOLDERS.has(name) || (ignored && (OUTPUT_FOLDERS.has(name) || OUTPUT_FOLDER_PATTERN.test(name)));

export const isGeneratedFile = (name: string, ignored: boolean): boolean => ignored && OUTPUT_FILE.test(name);

/** What editors, patches and programs leave behind. A snapshot may keep it, but deleting it is no loss. */
export const isLeftover = (name: string): boolean => LEFTOVER.test(name);
