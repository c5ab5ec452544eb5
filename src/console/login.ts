import type { IncomingMessage } from "node:http";
import type { Reply } from "./http.ts";
import type { LoginKind } from "./shapes.ts";

export interface Viewer {
  readonly subject: string;
  readonly tenant: string;
  /** Whether this request may approve or change anything. */
  readonly mayAct: boolean;
}

/** A request that has passed the host check and, if it is a POST, the origin check. */
export interface Visit {
  /** The method and the path below the console's address, as in `GET api/waiting`. */
  readonly route: string;
  readonly url: URL;
  readonly headers: IncomingMessage["headers"];
  readonly body: unknown;
}

export interface Login {
  readonly kind: LoginKind;
  /** Answers the routes that sign in and out, and no others. */
  serve(visit: Visit): Promise<Reply | undefined>;
  viewer(visit: Visit): Promise<Viewer | undefined>;
}
