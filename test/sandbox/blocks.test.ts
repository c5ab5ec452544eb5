import { expect, it } from "vitest";
import { blocksShownIn } from "../../src/sandbox/blocks.ts";

const view = {
  cwd: "/project",
  machine: { home: "/home/dev", platform: "linux", env: {}, systemRoot: "/" },
  mounts: [
    { path: "/project", access: "write" },
    { path: "/kit", access: "read" },
  ],
  followsLinks: true,
};

it.runIf(process.platform !== "win32").each([
  ["on the same line", "touch: cannot touch '/kit/lib/a': Read-only file system", ["/kit/lib/a"]],
  ["above", "error: failed to open `/kit/lib/a`\n\nCaused by:\n  Read-only file system (os error 30)", ["/kit/lib/a"]],
  ["below", "The system error is Errno::EROFS: Read-only file system @ rb_sysopen\n- /kit/lib/a", ["/kit/lib/a"]],
  ["nowhere near", "Using /kit/bin/tool\n\n\n\n\nRead-only file system", []],
  ["in the project", "failed to open `/project/a`\nRead-only file system", []],
])("finds what was blocked when the path stands %s", (_, output, targets) => {
  expect(blocksShownIn(output, view).map(({ target }) => target)).toEqual(targets);
});
