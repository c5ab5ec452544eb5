import { type ArgumentCode, type ArgumentFault, fault } from "../fault.ts";

/** Gives the fault in a text, if it has one. */
export type Validator = (text: string) => ArgumentFault | undefined;

export function refusing(pattern: RegExp, code: ArgumentCode, hint: string): Validator {
  const found = fault(code, hint);
  return (text) => (pattern.test(text) ? found : undefined);
}

/** The first fault wins, so the most specific screens come first. */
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
export const noMetacharacter = refusing(
  /[;|&$(){}[\]<>!]/,
  "ARG_METACHARACTER",
  "leave out shell metacharacters: ; | & $ ( ) { } [ ] < > !",
);
export const noWildcard = refusing(/[*?]/, "ARG_WILDCARD", "name one target, with no wildcard");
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
