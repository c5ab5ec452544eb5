import { fault } from "../fault.ts";
import {
  inTurn,
  noCode,
  noLeadingDash,
  noMetacharacter,
  noShell,
  notEmpty,
  refusing,
  type Validator,
} from "./screens.ts";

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
