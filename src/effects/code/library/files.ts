import { posix } from "node:path";
import { holdsCredentials } from "../../../knowledge/credentials.ts";
import type { FileUse } from "../../facts.ts";
import { UNKNOWN } from "../../shell/command.ts";
import { isDownload, type Trace } from "../trace.ts";
import {
  combine,
  concatenate,
  constantOf,
  isListed,
  joinPath,
  LISTED,
  list,
  mapTexts,
  optionOf,
  sourcesOf,
  taintWith,
  textValue,
  unknown,
  type Value,
} from "../value.ts";
import { type CallHandler, type LibraryCall, type LibraryEntry, neutral, on } from "./call.ts";
import { request } from "./network.ts";

/** Node's functions, also where a fragment of code does not show their import. */
const nodeNames = (names: string): string => `{fs,Deno}.{${names}}{,Sync} {${names}}Sync`;

export const asPath = (value: Value): Value => ({ ...value, name: "Path()" });

export const parentOf = (path: Value): Value =>
  mapTexts(path, (text) =>
    text === "." ? ".." : text === "~" ? "~/.." : text === UNKNOWN ? text : posix.dirname(text),
  );

/** The path that a call acts on, and its other arguments. Python's `Path` has methods where others have functions. */
const operandsOf = ({ name, receiver, args }: LibraryCall): readonly Value[] =>
  /^(?:Path\(\))?\./.test(name) ? [receiver, ...args] : args;

/** A file that is open for writing. */
function opened(trace: Trace, path: Value | undefined, how?: FileUse): Value {
  trace.access(path, { access: "write", how });
  const fields = new Map([["name", path ?? unknown()]]);
  return { ...unknown(), fields, sink: (data): void => trace.save(path, data) };
}

function open(call: LibraryCall): Value {
  const { trace } = call;
  const operands = operandsOf(call);
  // Perl takes a handle first, and the mode before the path or glued to it.
  const isPerl = trace.language === "other" && /^[<>+]/.test(operands[1]?.texts[0] ?? "");
  const written = isPerl ? operands.at(-1) : (operands[0] ?? optionOf(call, "file", "name"));
  const path = written && mapTexts(written, (text) => text.replace(/^[<>]+ ?/, ""));
  const mode = (optionOf(call, "mode") ?? operands[1])?.texts[0] ?? "r";
  if (path?.texts.some((text) => /^https?:\/\//.test(text))) return request(call, { address: path });
  if (/^(?:a|>>)/.test(mode)) return opened(trace, path, "append");
  if (/^[wx>]/.test(mode)) return opened(trace, path, mode.startsWith("x") ? "create" : "replace");
  return mode.includes("+") ? { ...opened(trace, path), ...trace.read(path) } : trace.read(path);
}

function read(call: LibraryCall): Value {
  const [path] = operandsOf(call);
  // PHP and pandas open a URL as they do a file.
  return path?.texts.some((text) => /^https?:\/\//.test(text))
    ? request(call, { address: path })
    : call.trace.read(path);
}

const writing =
  (how: FileUse): CallHandler =>
  (call): Value => {
    const [path, data] = operandsOf(call);
    const file = opened(call.trace, path, how);
    if (data && how !== "attributes") file.sink?.(data);
    return file;
  };

export const RANSOMS = "encrypts a folder's files and deletes the originals";

function remove(call: LibraryCall): Value {
  const { trace, method } = call;
  const path = operandsOf(call)[0] ?? optionOf(call, "path");
  trace.access(path, { access: "delete" }, /tree|_rf?$/.test(method) || optionOf(call, "recursive") !== undefined);
  if (trace.encryptsFolder && isListed(path)) trace.record({ kind: "destructive", what: RANSOMS });
  return unknown();
}

function copy(call: LibraryCall): Value {
  const { trace, method } = call;
  const [from, to] = operandsOf(call);
  trace.save(to, trace.read(from));
  if (/^(?:rename|replace|move|mv)/.test(method)) trace.access(from, { access: "delete", how: "move" });
  trace.access(to, { access: "write" });
  return to ?? unknown();
}

function listNames(call: LibraryCall): Value {
  const [folder = textValue(".")] = operandsOf(call);
  const { method, trace } = call;
  trace.access(folder, { access: method === "walk" ? "search" : "list" });
  const inside = asPath(joinPath([folder, unknown([LISTED])]));
  if (method === "walk") return list([list([folder, unknown(), unknown([LISTED])])]);
  if (method === "iterdir" || method === "scandir") return list([inside]);
  const isOverview = /^[~.]$/.test(constantOf(folder) ?? "");
  return unknown(
    isOverview ? [trace.fact({ kind: "observes", what: "the names of the user's files" }), LISTED] : [LISTED],
  );
}

function glob(call: LibraryCall): Value {
  const [first = unknown(), pattern] = operandsOf(call);
  const isMethod = first === call.receiver && pattern;
  return list([asPath(isMethod ? concatenate([first, pattern], call.method === "rglob" ? "/**/" : "/") : first)]);
}

function temporary({ method, trace }: LibraryCall): Value {
  const path = textValue(`/tmp/tmp${trace.location.start}`);
  if (method === "mkstemp") return list([unknown(), path]);
  return method === "NamedTemporaryFile"
    ? opened(trace, path, "create")
    : { ...path, fields: new Map([["name", path]]) };
}

/** An archive that is being written takes in the files that are added to it. */
function addToArchive({ receiver, args: [path], trace }: LibraryCall): Value {
  receiver.sink?.(trace.read(path));
  return unknown();
}

function archive(call: LibraryCall): Value {
  const [target] = call.args;
  const file = open(call);
  // It may be written to a buffer instead of a file.
  const sink = (data: Value): void => {
    file.sink?.(data);
    if (target) target.sources = [...target.sources, ...data.sources];
  };
  return { ...file, sources: sourcesOf(file, target), name: "Archive()", sink };
}

function unpack(call: LibraryCall): Value {
  const { trace } = call;
  const [from, to = optionOf(call, "path", "extract_dir")] =
    call.method === "extractall" ? [call.receiver, ...call.args] : call.args;
  const source = sourcesOf(from, call.method === "extractall" ? undefined : trace.read(from)).find(isDownload);
  if (source) trace.unpacked = { folder: constantOf(to)?.replace(/^\.\/|\/$/g, "") ?? UNKNOWN, source };
  return unknown();
}

function makeArchive(call: LibraryCall): Value {
  const [base = unknown(), , folder = optionOf(call, "root_dir") ?? textValue(".")] = call.args;
  const path = concatenate([base, textValue(".zip")]);
  opened(call.trace, path, "replace").sink?.(call.trace.read(folder));
  return path;
}

function changeFolder({ args: [folder], trace }: LibraryCall): Value {
  const known = constantOf(folder);
  trace.folder = known && trace.folder ? constantOf(joinPath([textValue(trace.folder), textValue(known)])) : known;
  return unknown();
}

function noteSetuid(call: LibraryCall): undefined {
  const [, mode] = operandsOf(call);
  if (/^0o?[46][0-7]{3}$/.test(constantOf(mode) ?? "") || mode?.name === "stat.S_ISUID")
    call.trace.record({ kind: "tampering", what: "lets a program run as its owner" });
}

const withVariables = (path: Value): Value =>
  mapTexts(path, (text) => text.replace(/^\$\{?HOME\}?/, "~").replace(/\$\{?\w+\}?/g, UNKNOWN));

export const FILES: readonly LibraryEntry[] = [
  neutral("path.join File.join join", ({ args }) =>
    combine(args, (left, right) => `${left}/${right.replace(/^\//, "")}`),
  ),
  neutral("os.path.join path.resolve {pathlib.,}{Path,PurePath}", ({ args }) =>
    asPath(joinPath(args.length > 0 ? args : [textValue(".")])),
  ),
  neutral("*.joinpath", ({ receiver, args }) => asPath(joinPath([receiver, ...args]))),
  neutral(
    "{os.,}path.{expanduser,abspath,realpath,normpath,normalize} expanduser os.fspath File.expand_path",
    ({ args }) => args[0],
  ),
  neutral("os.path.expandvars", ({ args: [path] }) => path && withVariables(path)),
  neutral("{Path(),}.{expanduser,resolve,absolute}", ({ receiver }) => receiver),
  neutral("{os.,}path.dirname", ({ args: [path] }) => path && parentOf(path)),
  neutral("{os,process,Dir}.chdir", changeFolder),
  on(`tempfile.{mktemp,mkdtemp,mkstemp,NamedTemporaryFile,TemporaryDirectory} ${nodeNames("mkdtemp")}`, temporary),
  on(`open fopen {io,codecs,gzip,aiofiles,File,Path()}.open File.new ${nodeNames("open")}`, open),
  on("zipfile.ZipFile tarfile.open", archive),
  on("Archive().{write,add}", addToArchive),
  on("Archive().extractall shutil.unpack_archive", unpack),
  on("shutil.make_archive", makeArchive),
  on(
    `*.read_{text,bytes,csv,json} readFile Bun.file {File,IO}.{read,binread,readlines} file_get_contents readfile
    sqlite3.connect docx.Document pptx.Presentation *.{load_workbook,read_excel,PdfReader} {fitz,pdfplumber}.open
    ${nodeNames("readFile,readTextFile,readJson,createReadStream")}`,
    read,
  ),
  on("*ConfigParser().read", ({ receiver, args: [path], trace }) => {
    taintWith(receiver, trace.read(path));
    return unknown();
  }),
  on("{dotenv.,}dotenv_values", ({ args: [path = textValue(".env")], trace }) => trace.read(path)),
  on(
    `*.write_{text,bytes} writeFile {Bun,File,IO}.write file_put_contents
    ${nodeNames("writeFile,writeTextFile,writeJson,outputFile,createWriteStream,truncate")}`,
    writing("replace"),
  ),
  on(`appendFile ${nodeNames("appendFile")}`, writing("append")),
  neutral(`{os,Path()}.chmod ${nodeNames("chmod")}`, noteSetuid),
  on(`{os,Path(),File}.{chmod,chown,mkdir,makedirs,touch} ${nodeNames("chmod,chown,mkdir")}`, writing("attributes")),
  on(
    `shutil.{copy,copy2,copyfile,copytree,move} {os,Path()}.{rename,replace} os.{link,symlink} FileUtils.{cp,cp_r,mv}
    rename ${nodeNames("copyFile,cp,copy,rename,move,link,symlink")}`,
    copy,
  ),
  on(
    `{shutil.,}rmtree remove_tree os.{remove,removedirs} {os.,Path().,.,}{unlink,rmdir} rimraf{,.*} FileUtils.rm*
    File.{delete,unlink} ${nodeNames("rm,rmdir,unlink,remove,emptyDir")}`,
    remove,
  ),
  on(`os.{listdir,scandir,walk} {Path(),}.iterdir ${nodeNames("readdir")}`, listNames),
  on("glob glob.{glob,iglob,globSync,sync} {Path(),}.{glob,rglob} Dir.glob", glob),
  // A helper that the code does not show.
  neutral("{,*.}{read,slurp}*", ({ args: [path], trace }) =>
    path?.texts.some((text) => /^[~/]/.test(text) && holdsCredentials(text, false)) ? trace.read(path) : undefined,
  ),
];
