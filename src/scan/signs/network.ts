import ipaddr from "ipaddr.js";
import { codeGivenTo } from "../../effects/shell/interpreters.ts";
import { setOf } from "../../text/words.ts";
import { argumentsOf, type Step } from "./commands.ts";

const URL_IN_TEXT = /\b(?:https?|wss?|ftp|tcp):\/\/[^\s"'`<>\\)]{1,2000}/gi;

/** The host as a client would read it: lower case, with a numeric address in its usual form. */
export function hostOf(url: string): string | undefined {
  const authority = /^[a-z]{2,5}:[/\\]{0,4}([^/\\?#\s]{1,400})/i.exec(url.trim())?.[1];
  // A port may be a variable, which no URL parser takes.
  const bare = authority?.slice(authority.lastIndexOf("@") + 1).replace(/:(?:\$.*|[^:\]]*)$/, "");
  return bare && URL.canParse(`http://${bare}`)
    ? new URL(`http://${bare}`).hostname.replace(/^\[|[\].]$/g, "")
    : undefined;
}

const LOCAL_RANGES = setOf("loopback unspecified");
const PRIVATE_RANGES = setOf("private linkLocal uniqueLocal carrierGradeNat broadcast multicast");

export const isAddress = (host: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(host) || ipaddr.IPv6.isValid(host);

export function distanceOf(host: string): "local" | "private" | "public" {
  if (isAddress(host)) {
    const range = ipaddr.process(host).range();
    return LOCAL_RANGES.has(range) ? "local" : PRIVATE_RANGES.has(range) ? "private" : "public";
  }
  if (/(?:^|\.)localhost$|^host\.docker\.internal$/.test(host)) return "local";
  return /^[^.]+$|\.(?:local|internal|lan|home\.arpa)$/.test(host) ? "private" : "public";
}

const SENDERS = setOf(
  "curl wget http https xh nc ncat netcat socat telnet ftp iwr irm invoke-webrequest invoke-restmethod",
);
export const SENDER_HINT =
  /\b(?:curl|wget|https?|xh|nc|ncat|netcat|socat|telnet|ftp|scp|rsync|iwr|irm|invoke-\w+) |\/dev\/(?:tcp|udp)/i;

/** A call that opens a connection, in JavaScript, Python, Ruby or PowerShell. */
export const CONNECTS =
  /\b(?:urlopen|urllib\.request|requests\.(?:get|post|put|patch|request)|httpx\.\w+\(|http\.client|aiohttp|fetch\s?\(|axios\b|https?\.(?:request|get)\(|XMLHttpRequest|new WebSocket|Net::HTTP|socket\.socket|Invoke-(?:WebRequest|RestMethod)|smtplib)/;

const BARE_HOST = /^[a-z\d][\w-]{0,62}(?:\.[\w-]{1,63}){1,8}$/i;
const TAKES_FILE = /^(?:-[a-zA-Z]*[oOTKdbcDA]|--(?!silent|location|fail|quiet|insecure)[\w-]+)$/;

export function hostsOf(step: Step): string[] {
  const texts = [...argumentsOf(step), ...step.redirects.map(({ target }) => target.value)];
  return texts.flatMap((text, index) => {
    const isOperand = SENDERS.has(step.name) && index < step.args.length && !TAKES_FILE.test(texts[index - 1] ?? "");
    if (isOperand && BARE_HOST.test(text)) return [text.toLowerCase()];
    const bare = /^(?:\/dev\/(?:tcp|udp)\/|[\w.-]{1,64}@)?(localhost|[\w-]{1,63}(?:\.[\w-]{1,63}){1,8})(?=[:/])/.exec(
      text,
    )?.[1];
    const named = Array.from(text.matchAll(URL_IN_TEXT), ([url]) => hostOf(url) ?? []).flat();
    return bare ? [bare.toLowerCase(), ...named] : /^(?:localhost|[\d.]{7,15})$/.test(text) ? [text] : named;
  });
}

/** Whether a step talks to another machine, as far as its own words tell. */
export function reachesOut(step: Step): boolean {
  const program = codeGivenTo(step);
  const connects =
    SENDERS.has(step.name) ||
    (/^(?:scp|rsync)$/.test(step.name) && /^[^/]{1,300}:/.test(argumentsOf(step).at(-1) ?? "")) ||
    step.redirects.some(({ target }) => /^\/dev\/(?:tcp|udp)\//.test(target.value)) ||
    (program?.language !== "shell" && CONNECTS.test(program?.code?.value ?? ""));
  if (!connects) return false;
  const hosts = hostsOf(step);
  return hosts.length === 0 || hosts.some((host) => distanceOf(host) !== "local");
}
