import { type ArgumentCode, type ArgumentFault, fault } from "../fault.ts";

/** Gives the fault in a text, if it has one. */
export type Validator = (text: string) => ArgumentFault | undefined;

export function refusing(pattern: RegExp, code: ArgumentCode, hint: string): Validator {
  const found = fault(code, hint);
  return (text) => (pattern.test(text) ? found : undefined);
}

/** The first fault wins, so the most specific validators come first. */
export const inTurn =
  (...validators: readonly Validator[]): Validator =>
  (text): ArgumentFault | undefined => {
    for (const validator of validators) {
      const found = validator(text);
      if (found) return found;
    }
    return undefined;
  };

const noNewline = refusing(/[\n\r\u0085\u2028\u2029]/, "ARG_NEWLINE", "send a single line");
// Tabs are ordinary, and joiners and direction marks are part of Persian, Indic, Hebrew and emoji text.
const noControl = refusing(
  /[^\P{Cc}\t]|[\u200b\u202a-\u202e\u2060-\u2064\ufeff]|[\u{e0000}-\u{e007f}]/u,
  "ARG_CONTROL_CHARACTER",
  "leave out control and invisible characters",
);
const noSubstitution = refusing(
  /\$[({]/,
  "ARG_COMMAND_SUBSTITUTION",
  "send the value itself, with no $(...) or ${...}",
);
const noBacktick = refusing(/`/, "ARG_BACKTICK", "send the value itself, with no backticks");
const noMetacharacter = refusing(
  /[;|&$(){}[\]<>!]/,
  "ARG_METACHARACTER",
  "leave out shell metacharacters: ; | & $ ( ) { } [ ] < > !",
);
export const noLeadingDash = refusing(
  /^\s*-/,
  "ARG_LEADING_DASH",
  "do not start with a dash, which reads as an option",
);
export const asciiOnly = refusing(/\P{ASCII}/u, "ARG_NON_ASCII", "use ASCII only, as other letters can imitate it");
export const notEmpty = refusing(/^$/, "ARG_MALFORMED", "send a value that is not empty");

/** What no typed value may hold. */
export const noCode = inTurn(noNewline, noControl, noSubstitution, noBacktick);
export const noShell = inTurn(noCode, noMetacharacter);

export const string = inTurn(noShell, noLeadingDash);

/** Any path. Brackets and a lone `$` are ordinary in file names, as in `app/[id]/page.tsx`. */
export const path = inTurn(
  notEmpty,
  noCode,
  refusing(/[;|<>]|&&/, "ARG_METACHARACTER", "leave out shell metacharacters: ; | && < >"),
  refusing(/(?:^|[/\\:])\.\. *(?:[/\\]|$)/, "ARG_TRAVERSAL", "send a path with no .. step"),
  noLeadingDash,
);

export const relativePath = inTurn(
  path,
  noMetacharacter,
  // Many programs take `file:///etc/passwd` wherever they take a path.
  refusing(/^[/\\~]|^.:|^[a-z][a-z\d+.-]*:\//i, "ARG_ABSOLUTE_PATH", "send a path relative to the working folder"),
);

function shaped(shape: RegExp, hint: string): Validator {
  const malformed = fault("ARG_MALFORMED", hint);
  return (text) => (shape.test(text) ? undefined : malformed);
}

export const duration = inTurn(
  notEmpty,
  shaped(
    /^(?:\d{1,15}|(?:\d{1,9}h)?(?:\d{1,9}m)?(?:\d{1,12}s)?(?:\d{1,15}ms)?)$/,
    "send seconds, or a time such as 1h30m",
  ),
);

const msfOption = inTurn(
  noShell,
  shaped(/^(?:set +)?[A-Z][A-Z\d_]* +\S/, "send KEY VALUE pairs, separated by semicolons"),
);

export const msfOptions = inTurn(noCode, (text) => {
  const pairs = text.split(";").map((pair) => pair.trim());
  return pairs.map((pair) => (pair === "" ? undefined : msfOption(pair))).find((found) => found !== undefined);
});
