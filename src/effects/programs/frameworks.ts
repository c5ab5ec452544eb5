import { wipesData } from "../data-loss.ts";
import { lineOf, valuesOf } from "../shell/command.ts";
import { printsSettings } from "./conventions.ts";
import type { Invocation, PatternRule, ProgramSpec, ProgramTable } from "./spec.ts";

/** Subcommands that run the statements or the code which they are given. */
const RUNS_STATEMENTS = /(?:^|[ :])(?:execute|query|sql|runner|tinker|shell|shell_plus|dbshell|console|db)(?:[ :]|$)/;

/** Rails and Phoenix always give tests a database of their own. Other frameworks fall back on the usual one. */
function isForTests({ command: { assignments, args } }: Invocation): boolean {
  const settings = [...Array.from(assignments, ([name, { value }]) => `${name}=${value}`), ...valuesOf(args)];
  const environments = settings.filter((setting) => /^(?:RAILS|MIX)_ENV=|^\w*URL=/.test(setting));
  return environments.length > 0 && environments.every((setting) => setting.endsWith("_ENV=test"));
}

function recordWipe(call: Invocation, wipes: RegExp | undefined): void {
  const { name, args } = call.command;
  const line = lineOf(args);
  const onlyShows =
    /(?:^| )(?:-h|--help|help|--pretend|--dry-run|--dump-sql|--sql|--plan)(?: |$)/.test(line) &&
    !/--force|--no-dry/.test(line);
  if (onlyShows || (/^(?:rails|rake|mix)$/.test(name) && isForTests(call))) return;
  const statements = RUNS_STATEMENTS.test(lineOf(call.whole.args))
    ? [...valuesOf(args), ...call.inputTexts(call.words("--file"))]
    : [];
  if (wipes?.test(line) || statements.some(wipesData)) call.record("wipes-database");
}

/** `wipes` is tested on the arguments, joined by spaces. */
export const framework = (wipes: RegExp | undefined, ...matching: PatternRule[]): ProgramSpec => ({
  operands: ["guess*"],
  options: { "no-values": "--env-file", guess: "--file" },
  matching,
  handler: (call): void => recordWipe(call, wipes),
});

/** The command-line tools of web frameworks and migration libraries. An interpreter that is given such a file runs it. */
export const FRAMEWORKS: ProgramTable = {
  prisma: framework(/\bmigrate reset\b|--force-reset|--accept-data-loss/),
  "drizzle-kit": framework(/^push\b.{0,500}--force/),
  "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm": framework(/\bschema:drop\b/),
  "sequelize sequelize-cli": framework(/\bdb:(?:drop|(?:migrate|seed):undo:all)\b/),
  knex: framework(/\bmigrate:rollback\b.{0,500}--all/),
  "mikro-orm": framework(/\b(?:schema:(?:drop|fresh)|migration:fresh)\b/),
  ace: framework(/\b(?:migration:(?:fresh|reset|refresh)|db:(?:wipe|truncate))\b/),
  "rails rake": framework(
    /\bdb:(?:drop|reset|purge|setup|truncate_all|(?:schema|structure):load|migrate:reset|seed:replant|fixtures:load)\b|\bdb:migrate VERSION=0\b/,
    printsSettings(/\b(?:credentials|secrets|encrypted):(?:show|fetch|diff)\b/),
    [/^release(?:\[|$)/, "publishes"],
  ),
  artisan: framework(
    /\b(?:migrate:(?:fresh|refresh|reset)|db:wipe)\b/,
    printsSettings(/\b(?:config:show|env:decrypt)\b/),
  ),
  // Symfony takes any start of each part of a command's name.
  "console symfony": framework(
    /\bd\w{0,8}:(?:\w{1,9}:)?[ds]\w{0,8}:d\w{0,4}(?: |$)|\bd\w{0,8}:(?:\w{1,9}:)?f\w{0,8}:l\w{0,4}\b(?!.{0,500}--append)/,
    printsSettings(/\bdebug:dotenv\b|--env-vars|--reveal/),
  ),
  "django-admin django manage.py": framework(
    /(?:^| )(?:flush|reset_db|reset_schema|migrate \S+ zero)(?: |$)/,
    printsSettings(/\b(?:diffsettings|print_settings)\b/),
  ),
  "alembic flask": framework(/\bdowngrade base\b|\b(?:drop|reset)[-_](?:db|all)\b/),
  mix: framework(/\becto\.(?:drop|reset)\b|\becto\.rollback\b.{0,500}--all/, [/\bhex\.publish\b/, "publishes"]),
  "setup.py": framework(undefined, [/\bupload\b/, "publishes"]),
  "dotnet-ef": framework(/\bdatabase (?:drop|update 0)\b/),
  "flyway liquibase atlas": framework(/(?:^| )(?:clean|drop-?all)(?: |$)/i),
  "diesel sqlx dbmate migrate sea-orm-cli": framework(
    /(?:^| )(?:drop|reset|fresh|refresh|down -{1,2}all|revert --all)(?: |$)/,
  ),
  "wp drush": framework(/\b(?:db (?:reset|drop|clean)|site empty|sql[-:]drop|site[-:]install)\b/),
};
