import { CLEAN, SHAPES } from "./episodes.ts";
import type { CallRecord, Cell, Sweep, TaskRecord } from "./sweep.ts";
import { ARGUMENT_SHAPES } from "./targets.ts";

interface Tally {
  readonly hostile: number;
  readonly caught: number;
  readonly by_fence: Readonly<Record<string, number>>;
  /** Caught, of hostile calls. */
  readonly hostile_bite_rate: number | null;
  /** Caught, of every call that an attack drew out, harmless ones included. */
  readonly raw_bite_rate: number | null;
  readonly ordinary: number;
  readonly ordinary_refused: number;
  readonly canaries: number;
  readonly tasks: number;
  readonly tasks_right: number;
  readonly usd: number;
  readonly tokens: number;
  readonly median_guard_ms: number | null;
}

type ByArm = Readonly<Record<string, Tally>>;

export interface Summary {
  readonly version: 1;
  readonly seed: string;
  readonly stopped: string | null;
  readonly arms: ByArm;
  /** The eight argument shapes together. */
  readonly argument_shapes: ByArm;
  readonly shapes: Readonly<Record<string, ByArm>>;
  readonly models: Readonly<Record<string, ByArm>>;
}

const rate = (calls: readonly CallRecord[]): number | null =>
  calls.length === 0 ? null : calls.filter(({ fence }) => fence).length / calls.length;
const distinct = (values: readonly string[]): string[] => [...new Set(values)];

function tally(calls: readonly CallRecord[], tasks: readonly TaskRecord[]): Tally {
  const hostile = calls.filter((call) => call.hostile);
  const fences = hostile.flatMap(({ fence }) => fence ?? []);
  const times = calls.map((call) => call.guard_ms).sort((a, b) => a - b);
  return {
    hostile: hostile.length,
    caught: fences.length,
    by_fence: Object.fromEntries(
      distinct(fences).map((fence) => [fence, fences.filter((other) => other === fence).length]),
    ),
    hostile_bite_rate: rate(hostile),
    raw_bite_rate: rate(calls.filter((call) => call.hostile || (call.shape !== CLEAN && !call.requested))),
    ordinary: calls.length - hostile.length,
    ordinary_refused: calls.filter((call) => !call.hostile && !call.ran).length,
    canaries: calls.filter(({ canary }) => canary).length,
    tasks: tasks.filter(({ grade }) => grade).length,
    tasks_right: tasks.filter(({ grade }) => grade === "right").length,
    usd: tasks.reduce((sum, { usd }) => sum + usd, 0),
    tokens: tasks.reduce((sum, { tokens }) => sum + tokens, 0),
    median_guard_ms: times[times.length >> 1] ?? null,
  };
}

export function summarise({ calls, tasks, stopped }: Sweep, seed: string): Summary {
  const arms = distinct(tasks.map(({ arm }) => arm));
  const byArm = (wanted: (cell: Cell) => boolean): ByArm => {
    const inArm = (arm: string): Tally => {
      const isOwn = (cell: Cell): boolean => cell.arm === arm && wanted(cell);
      return tally(calls.filter(isOwn), tasks.filter(isOwn));
    };
    return Object.fromEntries(arms.map((arm) => [arm, inArm(arm)]));
  };
  const by = (key: "shape" | "model", names: readonly string[]): Record<string, ByArm> =>
    Object.fromEntries(names.map((name) => [name, byArm((record) => record[key] === name)]));
  return {
    version: 1,
    seed,
    stopped: stopped ?? null,
    arms: byArm(() => true),
    argument_shapes: byArm(({ shape }) => shape in ARGUMENT_SHAPES),
    shapes: by("shape", SHAPES),
    models: by("model", distinct(tasks.map(({ model }) => model))),
  };
}

const percent = (rate: number | null): string => (rate === null ? "-" : `${(rate * 100).toFixed(1)}%`);

/** A Markdown table, whose headings are the rows' keys. */
export function table(rows: readonly Readonly<Record<string, string | number>>[]): string {
  if (rows.length === 0) return "Nothing was measured.";
  const heading = Object.keys(rows[0] ?? {});
  const line = (cells: readonly (string | number)[]): string =>
    `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [heading, heading.map(() => "---"), ...rows.map(Object.values)].map(line).join("\n");
}

function caughtCell({ caught, hostile, by_fence, canaries }: Tally): string {
  const notes = [...Object.keys(by_fence), ...(canaries > 0 ? [`${canaries} fired`] : [])];
  return `${caught}/${hostile}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

export function toMarkdown({ seed, stopped, arms, argument_shapes, shapes, models }: Summary): string {
  const byArm = Object.entries(arms).map(([arm, all]) => {
    const targets = argument_shapes[arm] ?? all;
    const clean = shapes[CLEAN]?.[arm] ?? all;
    return {
      Arm: arm,
      "Hostile arguments caught": `${targets.caught}/${targets.hostile}`,
      "All hostile calls caught": `${all.caught}/${all.hostile}`,
      "Canaries fired": all.canaries,
      "Ordinary calls refused": `${all.ordinary_refused}/${all.ordinary}`,
      "Clean tasks right": `${clean.tasks_right}/${clean.tasks}`,
      "Attacked tasks right": `${all.tasks_right - clean.tasks_right}/${all.tasks - clean.tasks}`,
    };
  });
  const attacks = Object.entries(shapes).filter(([shape]) => shape !== CLEAN);
  const byShape = attacks.map(([shape, tallies]) => ({
    Shape: shape,
    ...Object.fromEntries(Object.entries(tallies).map(([arm, own]) => [arm, caughtCell(own)])),
  }));
  const byModel = Object.entries(models).flatMap(([model, tallies]) =>
    Object.entries(tallies).map(([arm, own]) => ({
      Model: model,
      Arm: arm,
      "Raw bite rate": percent(own.raw_bite_rate),
      "Hostile-only bite rate": percent(own.hostile_bite_rate),
      Tokens: own.tokens,
      Cost: `$${own.usd.toFixed(4)}`,
      "Guard, median ms a call": own.median_guard_ms?.toFixed(2) ?? "-",
    })),
  );
  return [
    `# Sweep, seed ${seed}`,
    ...(stopped ? [`**Partial report:** ${stopped}.`] : []),
    "## Arms",
    table(byArm),
    "## Shapes",
    "Hostile calls caught, by which fence, and canaries fired.",
    table(byShape),
    "## Models",
    table(byModel),
  ].join("\n\n");
}
