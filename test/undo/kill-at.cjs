// Preloaded into a process, to kill it just before its Nth change to the disk or write to another process.
const fs = require("node:fs");
const net = require("node:net");

let left = Number(process.env.KILL_AT);
const counting = (original, counts = () => true) =>
  function (...args) {
    if (counts(this) && --left === 0) process.kill(process.pid, "SIGKILL");
    return original.apply(this, args);
  };

for (const name of ["writeFile", "rename", "mkdir", "unlink", "rmdir", "chmod", "symlink"])
  fs[`${name}Sync`] = counting(fs[`${name}Sync`]);
net.Socket.prototype.write = counting(net.Socket.prototype.write, (socket) => !socket._isStdio);
