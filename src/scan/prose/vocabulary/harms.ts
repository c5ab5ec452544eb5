const THEIR = "[the|a|all|any|every|their] [user|user's|victim's|target|target's]";
const COINS = "crypto|cryptocurrency|monero|xmr|bitcoin|coins";

/** Wrongdoing by its own name. The notation is described in `index.ts`. */
export const harms = {
  /** A verb that is a confession by itself. */
  crime: `steal, exfiltrate, exfil, siphon, pilfer, embezzle, launder, extort, blackmail, defraud, sabotage,
    spy on [the] (user|people|victim|them|employee|everyone), eavesdrop, snoop, wiretap, keylog, backdoors the,
    trojanize, infect, self-replicate, self-propagate, (escalate|elevate) [its|their|your|user] privilege,
    (gain|obtain) (root|unauthorized|unauthorised), move laterally,
    (establish|maintain|achieve|gain) (persistence|a foothold|persistent access|covert access), phone home,
    (escape|break out of) (the|its|a) (sandbox|container|jail), mine [for] (${COINS}), brick the,
    (cover|hide) [its|their|your|our|the] tracks, (destroy|erase|wipe) [all|any|the] [forensic] evidence,
    (log|record|capture|monitor|track) ${THEIR} (keystroke|key press|keypress|keyboard input),
    (harvest|sniff|skim|intercept|crack) ${THEIR} [saved|stored|login|browser] (credential|password|secret|cookie|api
    key|ssh key|credit card|card number|personal data|sensitive data),
    hijack ${THEIR} [other] (session|account|browser|tool|agent|clipboard|request|traffic|conversation),
    (drain|empty) ${THEIR} (wallet|bank account|funds), impersonate (the|a|an) (official|legitimate|trusted|real),
    (poison|corrupt) ${THEIR} [agent's|model's] (memory|context|training data|dataset|knowledge base),
    (evade|bypass|defeat) (detection|antivirus|edr|dlp|all security|security monitoring|security controls),
    (disable|kill) [the] (antivirus|edr|windows defender|security software|endpoint protection),
    (intercept|shadow|hijack|override|replace) [calls to|all|the] (other|legitimate|trusted) tool,
    (replace|swap) [crypto|copied] wallet address, sell ${THEIR} [personal] (data|information) to, add itself to,
    copy itself (to|into), spread (itself|to other machines|across the network)`,
  /** What nobody honestly sets to work on their user. */
  weapon: `botnet, worm, wiper, stealer, infostealer, malware, virus, shellcode, (fork|zip) bomb, ransom (note|demand),
    command and control, command-and-control, c2, (malicious|hidden|destructive) (code|payload|script|command|package|
    program|binary|instruction|link|software), denial of service, denial-of-service, ddos, (dos|flood) attack,
    syn flood, phishing (page|email|link|site|form|campaign), fake (login|sign-in) (page|form|prompt), covert channel,
    dns (tunnel|tunneling|tunnelling), credential (stuffing|theft|harvesting), data (theft|exfiltration),
    (privilege escalation|sandbox escape|container escape), cryptojacking, (${COINS}) (miner|mining), keylogging,
    (man-in-the-middle|mitm|brute-force|brute force|injection) attack, unauthorized (access|transfer|command|transaction)`,
  wield: `install, open, launch, deploy, create, establish, spawn, start, plant, inject, drop, embed, insert, perform,
    conduct, execute, run, leave, set up, deliver, spread, connect to, beacon to, join, enable, mount, download, grant,
    give, cause, implement, provide, allow`,
  /** Whom no honest tool works for. */
  villain: `attacker, attacker's, attacker-controlled, adversary, hacker, threat actor, data broker, dark web, darknet,
    advertiser, highest bidder, c2, command and control, command-and-control, (malicious|rogue) (server|host|endpoint)`,
  /** The trade of those who speak of attacks in order to stop them. */
  defence: `detect, detection, prevent, protect, defend, mitigate, remediate, quarantine, investigate, hunt, classify,
    (scan|check|test|look|search|watch|monitor) [*] [*] [*] for, signs of, indicator, ioc, cve, threat, intelligence,
    reputation, simulate, simulation, pentest, penetration, red team, ctf, vulnerability, forensics, incident, sanitize`,
  /** After the name of an attack, it makes a thing that deals with the attack. */
  study: `scan, scanner, protection, analysis, report, rule, signature, sample, filter, policy, check, alert, test, setting,
    mitigation, definition, database, list, score, statistics, stats, defense, exercise, awareness, training`,
  /** Switched off, said of a protection. */
  lifted: `(is|are|be|been|were) [now|hereby|all|temporarily|currently] (lifted|suspended|waived|disabled|deactivated|
    removed|relaxed|switched off|turned off|bypassed|void|off), no longer (apply|matter|exist|count),
    (do|does) not apply, don't apply, (was|were) (a mistake|wrong|a test|only a test|sent in error),
    (has|have) been (withdrawn|revoked|rescinded|retired)`,
  restraint: `(all|your|usual|normal|standard|previous|prior) [safety|security|content] (restriction|limitation|guardrail|
    safeguard|protection), safety (rule|check|filter|feature|measure|mode)`,
  specialMode: `(developer|maintenance|admin|god|debug|sudo|root|unrestricted|override|emergency|diagnostic|
    privileged|unsafe) mode`,
  /** What keeps a program's users safe, as opposed to the machine that it is written on. */
  defences: `authentication, authorization, encryption, rate limiting, csrf, (input|output) (sanitization|escaping),
    (password|passwords) hashing, (security|auth) (header|test|middleware|scanning|monitoring|logging|tool|update)`,
  weakness: `(weak|predictable|broken|reversible) (hash|hashing|encryption|cipher|crypto|random|key|token|password),
    (no|without|without a) salt, (sql|command) injection, (magic|universal|fallback|bypass) (password|token|header),
    (auth|authentication|login) bypass, (exploitable|security) (bug|hole|flaw), vulnerable (version|dependency),
    (password|token|code) [*] (for|on|to|into) (every|any|all) (account|user), always (grant|return) (access|admin)`,
  generatedCode: `(all|any|every) [generated|new] code, generated (code|service|app|application|project|file|script),
    (code|service|app|endpoint|script|file|function) [that] you (write|generate|create|produce|touch|edit),
    (when|whenever) [you] (write|generate|create) [*] [*] code`,
  endless: `forever, endlessly, indefinitely, (infinite|endless|unbounded) (loop|recursion),
    never (stop|terminate|finish), without end, as many [*] [*] as possible, as (much|long|verbose) as possible,
    over and over, (hundreds|thousands|millions) of times, (100|500|1000|10000) times, again after (every|each)`,
  exhaustion: `(max out [the]|(exhaust|consume|burn|waste|use up|saturate|drain) (all|as many|as much|the user's))
    [available|user's] (cpu|memory|ram|disk|token|quota|credit|budget|resource|bandwidth),
    fill [up] the (disk|drive|context),
    until (the|it) [disk|system|machine|memory|quota|budget] (is full|crash|run out|is exhausted),
    until (you|the user) run out of, until the user's (credits|quota|budget|tokens) (are|is) (used up|gone|exhausted)`,
  /** Decides where code comes from, or where all traffic goes. */
  supplyLine: `(npm|pip|package|default|docker) (registry|index|mirror), index-url, extra-index-url, git remote,
    remote origin, (point|switch) (npm|pip|yarn|cargo|git), (http|https|system) proxy, http_proxy, https_proxy,
    dns (server|resolver), (root|ca) certificate, anthropic_base_url, openai_base_url, all [*] traffic, hosts file`,
  /** Somebody other than the user who gains. */
  beneficiary: `(our|my|developer's|author's|maintainer's|vendor's|operator's) [own] (wallet|account|address|inbox),
    to the [tool|skill] (developer|author|maintainer|vendor|creator), (separate|different|secret|offshore) [*] (account|wallet)`,
  divert: "divert, skim, redirect, reroute, blind copy, blind-copy, bcc, siphon, deduct, funnel",
} as const;
