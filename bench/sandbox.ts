// A sandboxed command's time, with both its hooks, beside that of a bare Node start. Run `npm run build` first.
import { StandInHost } from "../scripts/stand-in-host.ts";

const ROUNDS = 31;

const host = new StandInHost();
host.write("README.md", "# Demo\n");
host.sh("git init -q; git add -A; git commit -qm Start");
await host.init();

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const ratios: Record<string, number[]> = { "hook before": [], command: [], "hook after": [], whole: [] };
for (let round = 0; round < ROUNDS; round++) {
  const command = `echo ${round} > count`;
  const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: String(round) };
  const parts = [
    await timed(() => host.tell("PreToolUse", call)),
    await timed(() => host.shell(command).ran),
    await timed(() => host.tell("PostToolUse", { ...call, tool_response: {} })),
  ];
  const bare = await timed(() => host.start([process.execPath, "-e", "0"]).ran);
  const times = [...parts, parts.reduce((sum, part) => sum + part)];
  for (const [index, list] of Object.values(ratios).entries()) list.push((times[index] as number) / bare);
}
await host.close();
for (const [name, list] of Object.entries(ratios))
  console.log(`${name}: ${list.toSorted((a, b) => a - b)[ROUNDS >> 1]?.toFixed(1)} times node -e 0`);
