import { discover } from "../../discover/discover.ts";
import { buildReport, fails } from "../../scan/build-report.ts";
import { RULES } from "../../scan/catalogue.ts";
import { runRules } from "../../scan/engine.ts";
import { type DefineCommand, EXIT, print } from "../command.ts";

const define: DefineCommand = (command) =>
  void command
    .argument("[paths...]")
    .option("-f, --format <format>")
    .action((paths: string[]) => {
      const startedAt = new Date();
      const { root, surface } = discover({ paths });
      const { findings, unread } = runRules(surface, RULES, { locked: false });
      const durationMs = Date.now() - startedAt.getTime();
      const report = buildReport({ root, surface, findings, unread, startedAt, durationMs });
      print(JSON.stringify(report, null, 2));
      process.exitCode = fails(report, "high") ? EXIT.refused : EXIT.fine;
    });

export default define;
