import type { Matching, ProgramSpec, ProgramTable } from "../commands/program-spec.ts";

const RESETS: Matching = [
  /\bmigrate[ :](?:reset|fresh)\b|\bdb:(?:drop|reset|wipe)\b|--force-reset|--accept-data-loss/,
  "wipes-database",
];

const framework = (...matching: Matching[]): ProgramSpec => ({ operands: ["guess*"], matching });

/** The command-line tools of web frameworks. An interpreter that is given one of these files runs that tool. */
export const FRAMEWORKS: ProgramTable = {
  prisma: framework(RESETS),
  "rails rake": framework(RESETS, [/\b(?:credentials|secrets|encrypted):(?:show|fetch|diff)\b/, "prints-settings"]),
  "artisan console": framework(RESETS, [
    /\b(?:config:show|env:decrypt|debug:dotenv)\b|--env-vars|--reveal/,
    "prints-settings",
  ]),
  "django-admin manage.py": framework([/\b(?:diffsettings|print_settings)\b/, "prints-settings"]),
};
