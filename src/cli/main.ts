import { CommanderError } from "commander";
import { codeOf, messageOf } from "../text/failure.ts";
import { EXIT } from "./command.ts";
import { programFor } from "./program.ts";

// A reader that has seen enough, such as `head`, is no failure. The work goes on, so that the exit status is the true one.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error) => codeOf(error) === "EPIPE" || process.exit(EXIT.failure));

const explained = (error: unknown): string =>
  messageOf(error).endsWith("uv_cwd") ? "the working folder has been deleted; change to another" : messageOf(error);

const args = process.argv.slice(2);
programFor(args)
  .then((program) => program.parseAsync(args, { from: "user" }))
  .catch((error: unknown) => {
    const commander = error instanceof CommanderError;
    if (!commander) process.stderr.write(`toolfence: ${explained(error)}\n`);
    process.exitCode = commander && error.exitCode === 0 ? EXIT.fine : EXIT.failure;
  });
