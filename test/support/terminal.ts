import { spawn } from "@lydell/node-pty";
import { expect, onTestFinished } from "vitest";
import { command, type Project } from "./project.ts";
import { eventually } from "./raw-client.ts";

/** The command on a real terminal. */
export function terminal({ cwd, env }: Project, args: string[]) {
  const pty = spawn(process.execPath, [command, ...args], { cwd, env, cols: 400 });
  let [screen, read] = ["", 0];
  pty.onData((data) => {
    screen += data;
  });
  const exited = new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode)));
  onTestFinished(() => pty.kill());
  const waitFor = async (text: string) => {
    await eventually(() => expect(screen.slice(read)).toContain(text));
    read = screen.indexOf(text, read) + text.length;
  };
  const answer = async (question: string, typed: string) => {
    await waitFor(question);
    pty.write(`${typed}\r`);
  };
  return { answer, waitFor, exited, type: (text: string) => pty.write(text), screen: () => screen };
}
