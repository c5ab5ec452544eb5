import { counted } from "../../text/words.ts";
import type { DiffPart, ShownServer, WithheldTool } from "../api-types.ts";
import { act, confirmed } from "./actions.ts";
import { button, chip, exact, h, lines, moment } from "./dom.ts";
import { holdButtons, KeyedList } from "./list.ts";
import { get } from "./server.ts";
import { beforeInit, glossary, heading, type View } from "./view.ts";

const diffPart = ({ text, change }: DiffPart): Node =>
  change ? h(change === "added" ? "ins" : "del", lines(text)) : lines(text);

async function accept(key: string, { name, digest, reason, isFlagged, nameFault }: WithheldTool): Promise<void> {
  const warning = [
    h("p", "The agent will read and may obey the whole definition of ", exact(name), "."),
    h("p.why.bad", reason),
  ];
  if (isFlagged && !(await confirmed("Accept a tool that looks hostile?", warning, "Accept it anyway"))) return;
  const done = nameFault
    ? `The definition is pinned, but the tool stays refused while ${nameFault.hint}.`
    : "Accepted.";
  await act("accept", { key, tool: name, digest }, done);
}

function withheldTool(key: string, tool: WithheldTool): HTMLElement {
  const { name, reason, isNew, isFlagged, nameFault, diff } = tool;
  // A collision ends when the server drops the other tool. A name that is itself unsafe never passes.
  const canPass = nameFault?.code !== "TOOL_CONFUSABLE";
  const label = isFlagged ? "Accept despite the warning…" : "Accept this definition";
  const action = button(isFlagged ? "danger" : "plain", label, () => accept(key, tool));
  return h(
    isFlagged || nameFault ? "section.withheld.flagged" : "section.withheld",
    h(
      "header",
      h("h3", exact(name)),
      chip(isNew ? "new" : "changed", "asked"),
      isFlagged && chip("looks hostile", "refused"),
      nameFault && chip("look-alike name", "refused"),
    ),
    h(isFlagged ? "p.why.bad" : "p.meta", `Withheld: ${reason}`),
    nameFault && h("p.why.bad", `Accepting cannot let it run: ${nameFault.hint}. The server must rename it.`),
    h("pre.diff", ...diff.map(diffPart)),
    canPass && h("footer", action),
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
      h("details.pinned", h("summary", counted(pinned.length, "pinned tool")), h("p.names.row", ...pinned.map(exact))),
  );

export function toolsView(): View {
  const list = new KeyedList<ShownServer>(h("div.stack"), ({ key }) => key, serverCard);
  const none = beforeInit(
    "No MCP server is pinned",
    "and restart your agent. Each server's tools are pinned when it first starts.",
  );
  none.hidden = true;
  return {
    element: h(
      "div",
      heading("Tools", "A tool that changed after it was pinned is withheld until you accept it."),
      list.element,
      none,
      glossary("Pinned", "Withheld"),
    ),
    async refresh(): Promise<void> {
      const servers = await get<ShownServer[]>("pins");
      none.hidden = servers.length > 0;
      if (list.show(servers)) holdButtons(list.element);
    },
  };
}
