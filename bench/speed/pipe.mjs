// The baseline: passes bytes on and judges nothing. Given a file, it also makes each request durable there first.
import { spawn } from "node:child_process";
import fs from "node:fs";

const [server, file] = process.argv.slice(2);
const child = spawn(process.execPath, [server]);
const log = file && fs.openSync(file, "a");
if (log) {
  process.stdin.on("data", (chunk) => {
    fs.writeSync(log, chunk);
    fs.fsyncSync(log);
  });
}
process.stdin.pipe(child.stdin);
child.stdout.pipe(process.stdout);
