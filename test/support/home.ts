import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";

// A test that forgets to name a home or a state folder must still never reach the real ones.
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-home-")));
const elsewhere = /^(XDG_\w+_HOME|TOOLFENCE_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|COPILOT_HOME|OPENCODE_CONFIG)$/;
for (const name of Object.keys(process.env)) if (elsewhere.test(name)) delete process.env[name];
for (const name of ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"]) process.env[name] = home;
afterAll(() => fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
