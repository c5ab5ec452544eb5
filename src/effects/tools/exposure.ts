import type { JsonObject } from "../../text/json.ts";
import { setOf } from "../../text/words.ts";
import { textOf } from "./infer/parameters.ts";
import { hasAny, wordsOf } from "./infer/vocabulary.ts";
import type { ToolProfile } from "./profile.ts";

/** The three powers that together let injected text steal data. For review: the guard itself distrusts all output. */
interface Exposure {
  readonly readsPrivate: boolean;
  readonly takesUntrusted: boolean;
  readonly canSend: boolean;
}

const PRIVATE = setOf(`file directory folder email mail inbox message contact calendar note memory secret env
  credential database table sql record customer drive document repo repository history transaction balance`);
const WRITTEN_BY_OTHERS = setOf(`web webpage website url browser internet email mail inbox message comment issue
  review ticket tweet post feed news thread discussion pull scrape crawl`);

export function exposureOf(definition: JsonObject, profile: ToolProfile): Exposure {
  const words = wordsOf(textOf(definition.get("name")));
  const reads = profile.effects.includes("read");
  const runs = profile.basis !== "unknown" && profile.effects.includes("execute");
  const onPaths = profile.destinations.some(({ kind }) => kind === "path");
  return {
    readsPrivate: runs || (reads && (onPaths || hasAny(words, PRIVATE))),
    takesUntrusted:
      profile.trustedOutput !== true && (profile.fetchOnly || (reads && hasAny(words, WRITTEN_BY_OTHERS))),
    canSend: runs || profile.effects.includes("send"),
  };
}
