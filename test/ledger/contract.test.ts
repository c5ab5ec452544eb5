import { afterAll, beforeAll, describe } from "vitest";
import { hasPostgres, query, startPostgres } from "../support/postgres.ts";
import { approvalContract } from "./contract/approvals.ts";
import { auditContract } from "./contract/audit.ts";
import { historyContract } from "./contract/history.ts";
import { processContract } from "./contract/processes.ts";
import { spendContract } from "./contract/spends.ts";
import { stateContract } from "./contract/state.ts";
import { postgresFaults } from "./postgres-faults.ts";
import { setUp, sqliteStore } from "./support.ts";

function contract(store) {
  for (const part of [spendContract, approvalContract, stateContract, auditContract, historyContract])
    part(async (options) => setUp(await store(), options));
  processContract(store);
}

describe("SQLite", () => contract(sqliteStore));

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  let url: string;
  beforeAll(async () => {
    server = await startPostgres();
    url = await server.database();
  });
  afterAll(() => server?.remove());

  contract(async () => {
    // Tests have a tenant each, but would share the time of the latest record.
    await query(
      url,
      "DO 'BEGIN IF to_regclass(''records'') IS NOT NULL THEN DELETE FROM records; DELETE FROM schedule; END IF; END'",
    );
    return { options: { url }, sql: async (statement) => (await query(url, statement)).rows };
  });
  postgresFaults(() => server);
});
