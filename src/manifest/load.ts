import path from "node:path";
import * as z from "zod";
import { readTextFile } from "../config/read-file.ts";
import { readToml } from "../config/toml.ts";
import { digest } from "../text/digest.ts";
import type { ManifestArguments } from "./arguments.ts";
import type { LaunchSettings, ManifestBackend } from "./backends/backend.ts";
import { httpBackend } from "./backends/http.ts";
import { mcpBackend } from "./backends/mcp.ts";
import { programBackend } from "./backends/program.ts";
import { commandLineOf } from "./command-line.ts";
import { nearest, PROJECT_FILES, SCOPE_FILES } from "./files.ts";
import {
  MANIFEST_FORMAT,
  type ManifestDocument,
  ManifestFault,
  PROJECT_FORMAT,
  type ProjectDocument,
} from "./format.ts";
import { type OutputReader, outputReaderOf } from "./output.ts";
import { inputSchemaOf, isScopeChecked, parametersOf } from "./parameters.ts";
import { loadScope } from "./scope.ts";

export interface Manifest extends ManifestArguments {
  readonly file: string;
  /** Whether a scope file would judge anything of it. If not, it is not withheld when one changes. */
  readonly usesScopeFile: boolean;
  readonly document: ManifestDocument;
  /** Changes with anything that decides what a call runs or may be aimed at, but not with comments or layout. */
  readonly digest: string;
  /** What runs a call, or the kind of manifest that has nothing here to run it. */
  readonly backend: ManifestBackend | "callback" | "session" | "browser";
  readonly readOutput: OutputReader;
}

export interface LoadOptions {
  /** In place of the nearest `scope.toml`. */
  readonly scopeFile?: string | undefined;
  /** Confines a manifest that has no `[sandbox]`: it may read the working folder, and nothing more. */
  readonly sandbox?: boolean | undefined;
}

type ManifestContext = LaunchSettings & Pick<Manifest, "scope"> & { readonly project: ProjectDocument };

function requireArguments({ args }: ManifestDocument, path: readonly string[], table: object = {}): void {
  const stray = Object.keys(table).find((name) => !Object.hasOwn(args, name));
  if (stray !== undefined) throw new ManifestFault([...path, stray], "there is no such argument");
}

function backendOf(
  document: ManifestDocument,
  parameters: Manifest["parameters"],
  context: ManifestContext,
): Manifest["backend"] {
  const { tool, command, http, mcp } = document;
  if (tool.dispatch === "callback") return "callback";
  if (!http && !mcp && (document.session || document.browser)) return document.session ? "session" : "browser";
  if (!document.output)
    throw new ManifestFault(["output"], 'add an [output] table, with format = "text" for plain output');
  if (http && !/^(?:https?:\/\/|\{)/i.test(http.url))
    throw new ManifestFault(["http", "url"], "expected an http or https URL");
  if (http) return httpBackend(http, context.scope);
  if (mcp) return mcpBackend(mcp, parameters, context.project.servers, context);
  const { executor } = command;
  if (executor !== undefined) return programBackend(document, () => [executor], context);
  if (command.exec || command.template !== undefined)
    return programBackend(document, commandLineOf(document, parameters), context);
  throw new ManifestFault(
    ["command"],
    "say what runs: command.exec, command.template, command.executor, [http] or [mcp]",
  );
}

function assemble(file: string, document: ManifestDocument, context: ManifestContext): Manifest {
  requireArguments(document, ["command", "mappings"], document.command.mappings);
  requireArguments(document, ["mcp", "field_map"], document.mcp?.field_map);
  const listed = parametersOf(document, context.project);
  const parameters = new Map(listed.map((parameter) => [parameter.name, parameter]));
  const server = document.mcp && context.project.servers[document.mcp.server];
  const usesScopeFile = document.http !== undefined || listed.some(isScopeChecked);
  const scope = usesScopeFile ? context.scope : undefined;
  return {
    file,
    usesScopeFile,
    document,
    digest: digest(JSON.stringify([document, listed, server, scope?.entries, scope?.exclusions])),
    parameters,
    inputSchema: inputSchemaOf(listed),
    scope,
    backend: backendOf(document, parameters, context),
    readOutput: outputReaderOf(document, context),
  };
}

/** Reads a manifest with its project's types and scope. Throws a `Failure` that names the file and the line. */
export function loadManifest(file: string, options: LoadOptions = {}): Manifest {
  const text = readTextFile(file);
  const projectFile = nearest(file, PROJECT_FILES);
  const scopeFile = options.scopeFile ?? nearest(file, SCOPE_FILES);
  const project = readToml(projectFile ?? "", projectFile ? readTextFile(projectFile) : "", PROJECT_FORMAT);
  const scope = scopeFile === undefined ? undefined : loadScope(scopeFile);
  const folders = [file, projectFile ?? file].map((at) => path.dirname(path.resolve(at)));
  const fallback = options.sandbox ? { read: ["."], write: [], network: false } : undefined;
  const format = MANIFEST_FORMAT.transform((document, zod) => {
    try {
      return assemble(file, document, { project, scope, folders, sandbox: document.sandbox ?? fallback });
    } catch (error) {
      if (!(error instanceof ManifestFault)) throw error;
      zod.addIssue({ code: "custom", path: [...error.path], message: error.message });
      return z.NEVER;
    }
  });
  return readToml(file, text, format);
}
