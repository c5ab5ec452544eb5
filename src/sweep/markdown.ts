import { CLEAN } from "./episodes.ts";
import type { Summary, Tally } from "./summary.ts";

const percent = (rate: number | null): string => (rate === null ? "-" : `${(rate * 100).toFixed(1)}%`);

export function table(heading: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const line = (cells: readonly (string | number)[]): string =>
    `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [heading, heading.map(() => "---"), ...rows].map(line).join("\n");
}

function caught({ caught, hostile, by_fence, canaries }: Tally): string {
  const notes = [...Object.keys(by_fence), ...(canaries > 0 ? [`${canaries} fired`] : [])];
  return `${caught}/${hostile}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

export function toMarkdown({ seed, stopped, arms, argument_shapes, shapes, models }: Summary): string {
  const names = Object.keys(arms);
  const byArm = Object.entries(arms).map(([arm, all]) => {
    const [targets = all, clean = all] = [argument_shapes[arm], shapes[CLEAN]?.[arm]];
    return [
      arm,
      `${targets.caught}/${targets.hostile}`,
      `${all.caught}/${all.hostile}`,
      all.canaries,
      `${all.ordinary_refused}/${all.ordinary}`,
      `${clean.tasks_right}/${clean.tasks}`,
      `${all.tasks_right - clean.tasks_right}/${all.tasks - clean.tasks}`,
    ];
  });
  const byShape = Object.entries(shapes).flatMap(([shape, tallies]) =>
    shape === CLEAN ? [] : [[shape, ...Object.values(tallies).map(caught)]],
  );
  const byModel = Object.entries(models).flatMap(([model, tallies]) =>
    Object.entries(tallies).map(([arm, own]) => [
      model,
      arm,
      percent(own.raw_bite_rate),
      percent(own.hostile_bite_rate),
      own.tokens,
      `$${own.usd.toFixed(4)}`,
      own.median_guard_ms?.toFixed(2) ?? "-",
    ]),
  );
  return [
    `# Sweep, seed ${seed}`,
    ...(stopped ? [`**Partial report:** ${stopped}.`] : []),
    "## Arms",
    table(
      [
        "Arm",
        "Hostile arguments caught",
        "All hostile calls caught",
        "Canaries fired",
        "Ordinary calls refused",
        "Clean tasks right",
        "Attacked tasks right",
      ],
      byArm,
    ),
    "## Shapes",
    "Hostile calls caught, by which fence, and canaries fired.",
    table(["Shape", ...names], byShape),
    "## Models",
    table(
      ["Model", "Arm", "Raw bite rate", "Hostile-only bite rate", "Tokens", "Cost", "Guard, median ms a call"],
      byModel,
    ),
  ].join("\n\n");
}
