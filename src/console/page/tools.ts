import { counted } from "../../text/words.ts";
import type { DiffPart, ShownServer, WithheldTool } from "../shapes.ts";
import { button, chip, empty, exact, fill, h, heading, lines, moment, type View } from "./dom.ts";
import { act, get, report } from "./server.ts";

const diffPart = ({ text, change }: DiffPart): Node =>
  change ? h(change === "added" ? "ins" : "del", lines(text)) : lines(text);

export function toolsView(): View {
  const list = h("div.stack");

  function withheldTool(key: string, { name, digest, reason, isNew, diff }: WithheldTool): HTMLElement {
    const accept = (): Promise<void> =>
      act("accept", { key, tool: name, digest }, "Accepted. The tool can be used.").then(refresh).catch(report);
    return h(
      "section.withheld",
      h("header", h("h3", exact(name)), chip(isNew ? "new" : "changed", "asked")),
      h("p.meta", `Withheld: ${reason}`),
      h("pre.diff", ...diff.map(diffPart)),
      h("footer", button("plain", "Accept this definition", accept)),
    );
  }

  const serverCard = ({ key, name, identity, command, pinnedAt, pinned, withheld }: ShownServer): HTMLElement =>
    h(
      "article.card",
      h(
        "header",
        h("h2", exact(name)),
        chip(`${pinned.length} pinned`, "ran"),
        withheld.length > 0 && chip(`${withheld.length} withheld`, "asked"),
      ),
      h("p.meta", h("code", command)),
      h("p.meta", identity && `Calls itself ${identity}. `, "Pinned ", moment(pinnedAt)),
      ...withheld.map((tool) => withheldTool(key, tool)),
      pinned.length > 0 &&
        h("details", h("summary", counted(pinned.length, "pinned tool")), h("p.names", ...pinned.map(exact))),
    );

  async function refresh(): Promise<void> {
    const servers = await get<ShownServer[]>("pins");
    fill(
      list,
      ...servers.map(serverCard),
      servers.length === 0 && empty("Nothing is pinned", "A server is pinned when it first runs behind the proxy."),
    );
  }

  return {
    element: h(
      "div",
      heading("Tools", "A tool that changed after it was pinned is withheld until you accept it."),
      list,
    ),
    refresh,
  };
}
