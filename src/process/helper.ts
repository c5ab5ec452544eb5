import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import type { Launch } from "./start.ts";

export type Helper = ChildProcess;

/** Starts a program of our own that watches one of its streams, and so leaves when this process does. */
export const startHelper = ({ command, args, env }: Launch, stdio: StdioOptions): Helper =>
  spawn(command, args, { env, stdio, cwd: "/", detached: true });
