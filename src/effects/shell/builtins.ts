import { setOf } from "../../text/words.ts";
import { splitArguments } from "./arguments.ts";
import { literal, outputOf, type ShellWord, type SimpleCommand, UNKNOWN } from "./command.ts";
import { resolveIn } from "./output.ts";
import { FOLDER, SHIFTED, type Variables } from "./variables.ts";

const READ_VALUED = setOf("-d -n -N -p -t -u -i");
const NONE = setOf("");

/** The variables that a built-in command sets. The working folder is one of them. */
export function variablesSetBy(command: SimpleCommand, scope: Variables): [string, ShellWord][] {
  const { name, args, input, folder } = command;
  switch (name) {
    case "cd":
    case "pushd":
    case "popd": {
      const [target] = splitArguments(args, NONE).operands;
      const remembered = name === "popd" || target?.value === "-" ? "OLDPWD" : "HOME";
      const to = (remembered === "HOME" && target) || scope.get(remembered)?.[0] || literal(UNKNOWN);
      const next = literal(resolveIn(folder, to.value));
      return [
        [FOLDER, next],
        ["PWD", next],
        ["OLDPWD", literal(folder)],
      ];
    }
    case "read":
    case "mapfile":
    case "readarray": {
      const names = splitArguments(args, name === "read" ? READ_VALUED : NONE).operands.map((word) => word.value);
      const line = { ...outputOf(input?.from.length ? input.from : [command]), variables: input?.variables ?? [] };
      return [...names, "REPLY"].map((variable) => [variable, line]);
    }
    case "printf":
      return args[0]?.value === "-v" && args[1] ? [[args[1].value, outputOf([command])]] : [];
    case "shift":
      return [[SHIFTED, literal("yes")]];
    case "unset":
      return args.map((word) => [word.value, literal("")]);
    default:
      return [];
  }
}
