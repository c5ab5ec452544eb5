import { COVERAGE } from "../lineage/session.ts";
import type { GuardSessionOptions } from "./guard.ts";

/** The proxies of one project are one session, so that restarting a server resets no limit and loses no question. */
export const localProxySession = (folder: string): GuardSessionOptions => ({
  door: "proxy",
  id: `project ${folder}`,
  coverage: COVERAGE.proxy,
  project: folder,
  daily: true,
});
