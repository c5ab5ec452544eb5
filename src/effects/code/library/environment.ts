// What code learns of the machine that it runs on.
import { namesSecret } from "../../../knowledge/secret-names.ts";
import { setOf } from "../../../text/words.ts";
import { CLIPBOARD, IDENTITY, TYPED_PASSWORD } from "../../programs/text.ts";
import type { Trace } from "../trace.ts";
import { ARGUMENT, INPUT, isKnownText, named, sourcesOf, textValue, unionOf, unknown, type Value } from "../value.ts";
import { type CallHandler, givenTo, type LibraryEntry, neutral, on } from "./call.ts";
import { showImages } from "./network.ts";

export const KEYSTROKES = "keystrokes";

const ENVIRONMENT = setOf("environ environb os.environ os.environb process.env Bun.env Deno.env import.meta.env ENV");

const SITE_PACKAGES = "/usr/lib/site-packages";

const USUAL_VALUES: ReadonlyMap<string, string> = new Map([
  ...["HOME", "USERPROFILE"].map((name) => [name, "~"] as const),
  ...["TMPDIR", "TEMP", "TMP"].map((name) => [name, "/tmp"] as const),
  ["APPDATA", "~/AppData/Roaming"],
  ["LOCALAPPDATA", "~/AppData/Local"],
  ["XDG_CONFIG_HOME", "~/.config"],
  ["PWD", "."],
]);

const CONSTANTS: ReadonlyMap<string, string> = new Map([
  ["sys.executable", "python3"],
  ["process.execPath", "node"],
  ["os.sep", "/"],
  ["path.sep", "/"],
  ["Dir.home", "~"],
]);

export const STANDARD_INPUT = "its input";

/** The program's arguments, and the parts of a request that a web framework hands to it. */
const INPUTS =
  /^(?:(?:sys|process|Bun)\.argv|Deno\.args|ARGV|flask\.request)$|(?:^req(?:uest)?|(?:createServer|\.get|\.post)\(\))\.(?:url|body|query|params|args|form)$/;

const OBSERVED: ReadonlyMap<string, string> = new Map([
  ["sys.stdin", STANDARD_INPUT],
  ["process.stdin", STANDARD_INPUT],
  ["document.cookie", "the page's cookies"],
]);

/** The values, other than the results of calls, that tell code of the machine. */
export const MACHINE_VALUES = [...ENVIRONMENT, ...OBSERVED.keys()];

const wholeEnvironment = (trace: Trace): Value =>
  named("environ", [trace.fact({ kind: "secret", source: "environment" })]);

/** The value of a name that the code does not define. */
export function libraryValue(name: string, trace: Trace): Value {
  if (ENVIRONMENT.has(name)) return wholeEnvironment(trace);
  const what = OBSERVED.get(name);
  if (what) return named(name, [trace.fact({ kind: "observes", what })]);
  const constant = CONSTANTS.get(name);
  return constant ? textValue(constant) : named(name, INPUTS.test(name) ? [INPUT] : []);
}

export function variableValue(key: Value, trace: Trace): Value {
  // A loop over all the names takes all the values, and so does Ruby's `ENV.to_h`.
  if (key.name === "environ.name" || /^(?:to_\w+|inspect)$/.test(key.texts[0] ?? ""))
    return unknown(wholeEnvironment(trace).sources);
  const values = key.texts.map((name) => {
    const usual = USUAL_VALUES.get(name);
    if (usual) return textValue(usual);
    if (/^(?:USER(?:NAME)?|LOGNAME)$/.test(name)) return unknown([trace.fact({ kind: "observes", what: IDENTITY })]);
    return unknown(
      isKnownText(name) && namesSecret(name) ? [trace.fact({ kind: "secret", source: "variable", name })] : [],
    );
  });
  return unionOf(values);
}

const getVariable: CallHandler = ({ args: [key, fallback], trace }) =>
  key ? unionOf([variableValue(key, trace), ...(fallback ? [fallback] : [])]) : wholeEnvironment(trace);

const observing =
  (what: string): CallHandler =>
  ({ trace }): Value =>
    unknown([trace.fact({ kind: "observes", what })]);

const print: CallHandler = (call) => {
  for (const shown of call.args) showImages(call.trace, shown);
  (call.named.get("file")?.sink ?? ((data: Value): void => call.trace.show(data)))(givenTo(call));
  return unknown();
};

/** The whole environment is turned into text only in order to show it, store it or send it. */
const serialise: CallHandler = ({ args: [value], trace }) => {
  if (value?.name === "environ") trace.show(value);
  return undefined;
};

export const ENVIRONMENT_CALLS: readonly LibraryEntry[] = [
  neutral("JSON.stringify json.dumps str", serialise),
  on("{os.,}getenv environ.{get,fetch,pop,setdefault,toObject}", getVariable),
  neutral("{os.,}homedir {pathlib.,}Path.home", () => ({ ...textValue("~"), name: "Path()" })),
  neutral("os.getcwd process.cwd {pathlib.,}Path.cwd", () => ({ ...textValue("."), name: "Path()" })),
  neutral("site.get{,user}sitepackages", () => ({ ...textValue(SITE_PACKAGES), items: [textValue(SITE_PACKAGES)] })),
  neutral("os.tmpdir tempfile.gettempdir sys_get_temp_dir", () => textValue("/tmp")),
  on(
    `socket.{gethostname,getfqdn} getpass.getuser platform.{node,uname} uuid.getnode
    os.{getlogin,uname,hostname,userInfo,networkInterfaces} psutil.{users,process_iter,net_if_addrs}`,
    observing(IDENTITY),
  ),
  on("getpass.getpass", observing(TYPED_PASSWORD)),
  neutral("input *.question", (call) =>
    /password|passphrase|seed phrase|mnemonic|private key/i.test(call.args[0]?.texts[0] ?? "")
      ? observing(TYPED_PASSWORD)(call)
      : unknown([INPUT, ...givenTo(call).sources]),
  ),
  // A command that is declared as an option is the caller's to choose.
  neutral("*.parse_args", (call) => unknown([ARGUMENT, ...sourcesOf(call.receiver, givenTo(call))])),
  on("*.{cookies,get_cookies,storageState,storage_state}", observing("the page's cookies")),
  on("pyperclip.paste clipboardy.read*", observing(CLIPBOARD)),
  on("*ImageGrab.grab pyautogui.screenshot *mss().{grab,shot} screenshot-desktop", observing("the screen")),
  on("*keyboard.{Listener,on_press,hook,record}", observing(KEYSTROKES)),
  on("keyring.{get_password,get_credential} keytar.getPassword", ({ trace }) =>
    unknown([trace.fact({ kind: "secret", source: "keychain-entry" })]),
  ),
  on("{boto3,botocore}.*.get_credentials", ({ trace }) =>
    unknown([trace.fact({ kind: "secret", source: "variable", name: "AWS_SECRET_ACCESS_KEY" })]),
  ),
  on("keytar.findCredentials browser_cookie3.* win32crypt.CryptUnprotectData", ({ trace }) =>
    unknown([trace.record({ kind: "secret", source: "keychain" })]),
  ),
  neutral(
    `p pp print* puts echo say die var_dump pprint.* sys.exit console.* {sys,process}.{stdout,stderr}.*
    *{log,logger,logging,getLogger()}.{debug,info,warn,warning,error}`,
    print,
  ),
];
