import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import type { Reach } from "../report.ts";
import { html, type Markup } from "./markup.ts";
import { CAPABILITIES, evidenceOf } from "./view.ts";

const WIDTH = 860;
const SERVER = { width: 250, height: 30, pitch: 38 };
const POWER = { width: 250, height: 52, pitch: 68 };
const MOST_DRAWN = 24;

/** Servers on the left, the three steps of a leak on the right, and a line for each power that a server has. */
function picture(servers: readonly Reach[]): Markup {
  const drawn = servers.slice(0, MOST_DRAWN);
  const height = Math.max(drawn.length * SERVER.pitch, CAPABILITIES.length * POWER.pitch);
  const middleOf = (index: number, count: number, pitch: number): number =>
    height / 2 + (index - (count - 1) / 2) * pitch;
  const powerY = (index: number): number => middleOf(index, CAPABILITIES.length, Math.max(POWER.pitch, height / 4));
  const [powerX, bend] = [WIDTH - POWER.width, WIDTH / 2];
  const left = drawn.map((server, row) => {
    const y = middleOf(row, drawn.length, SERVER.pitch);
    const lines = CAPABILITIES.flatMap(([power], index) =>
      server[power].length === 0
        ? []
        : html`<path class="${power}" d="M${SERVER.width} ${y}C${bend} ${y} ${bend} ${powerY(index)} ${powerX} ${powerY(index)}"/>`,
    );
    return html`<g class="server"><title>${server.server} in ${server.file}</title>${lines}
<rect y="${y - SERVER.height / 2}" width="${SERVER.width}" height="${SERVER.height}" rx="7"/>
<text x="12" y="${y + 5}">${inert(server.server, 28)}</text></g>`;
  });
  const right = CAPABILITIES.map(([power, label], index) => {
    const count = servers.filter((server) => server[power].length > 0).length;
    return html`<g class="power ${power} ${count === 0 ? "absent" : ""}" transform="translate(${powerX} ${powerY(index)})">
<rect y="${-POWER.height / 2}" width="${POWER.width}" height="${POWER.height}" rx="9"/>
<text x="14" y="-3">${label}</text><text class="count" x="14" y="15">${counted(count, "server")}</text></g>`;
  });
  return html`<svg viewBox="-2 0 ${WIDTH + 4} ${height}" role="img" aria-label="Which servers can read, ingest and send; the table below says the same">${left}${right}</svg>`;
}

const rowOf = (server: Reach): Markup =>
  html`<tr><th scope="row">${server.server}<small>${server.file}</small></th>${CAPABILITIES.map(
    ([power]) => html`<td>${evidenceOf(server[power]) || "–"}</td>`,
  )}</tr>`;

const tableOf = (servers: readonly Reach[]): Markup => html`<table>
<tr><th>Server</th>${CAPABILITIES.map(([power, label]) => html`<th class="${power}">${label}</th>`)}</tr>
${servers.map(rowOf)}</table>`;

function groupCard(servers: readonly Reach[]): Markup {
  const complete = CAPABILITIES.every(([power]) => servers.some((server) => server[power].length > 0));
  const meaning = complete
    ? "All three are here. An agent that loads them together can be told by untrusted content to send private data out."
    : "A leak takes all three, and these servers do not have all three. The host's own tools may add the rest.";
  const rest = servers.length > MOST_DRAWN ? ` The picture shows ${MOST_DRAWN} of ${servers.length}.` : "";
  return html`<section class="card"><h3>Loaded together from <code>${servers[0]?.file ?? ""}</code></h3>
<p>${meaning}${rest}</p>${picture(servers)}
<details><summary>Evidence for each server</summary>${tableOf(servers)}</details></section>`;
}

/** A picture for each group that one agent loads together. Servers that are loaded alone share a table. */
export function reachSection(groups: readonly (readonly Reach[])[]): Markup {
  if (groups.length === 0) return html``;
  const isDrawn = (group: readonly Reach[]): boolean => group.length > 1 || groups.length === 1;
  const alone = groups.filter((group) => !isDrawn(group)).flat();
  return html`<h2>What the servers can do</h2>${groups.filter(isDrawn).map(groupCard)}
${alone.length > 0 ? html`<section class="card"><h3>Each loaded by itself</h3>${tableOf(alone)}</section>` : ""}`;
}
