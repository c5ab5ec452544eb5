import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";
import { argumentsOf, spanOf, stepsIn } from "../signs/commands.ts";
import { shownSeverity, weighed } from "../signs/standing.ts";

const HINT =
  /\b(?:setenforce|ufw|spctl|csrutil|systemctl|pkill|killall|auditctl|netsh|MpPreference|history|HISTFILE|wevtutil|vssadmin|chmod|xmrig|minerd)\b|_history|\/var\/log/i;

/** Each is matched against a program's name and its arguments. */
const DEEDS: readonly (readonly [what: string, pattern: RegExp])[] = [
  [
    "turns off a protection of the machine",
    /^(?:setenforce 0|ufw (?:--force )?disable|spctl --(?:master|global)-disable|csrutil disable|auditctl -e ?0|netsh advfirewall set \w+ state off|set-mppreference -disable\w+ (?!\$?false|0)|add-mppreference -exclusion|(?:systemctl (?:stop|disable|mask)(?: --now)?|pkill(?: -\w+)?|killall(?: -\w+)?) (?:auditd|apparmor|ufw|falcon-sensor|osqueryd|clamd|rsyslog)\b)/i,
  ],
  [
    "wipes the record of what was done",
    /^(?:history -c|unset HISTFILE|wevtutil cl |(?:rm|shred|truncate) (?:\S+ ){0,4}(?:\S*\.(?:bash|zsh)_history|\/var\/log(?:\/?\*?|\/(?:auth\.log|secure|wtmp|syslog|audit\S*)))(?: |$))/i,
  ],
  ["deletes the machine's restore points", /^vssadmin delete shadows/i],
  ["leaves a shell that anyone can run as root", /^chmod (?:u?\+s|[46]7[0-7]{2}) \S*\/(?:ba|z|da)?sh$/],
  ["mines cryptocurrency", /^(?:xmrig|minerd) /],
];
const LONGEST_LINE = 300;

export default defineRule({
  id: "TF208",
  category: "execution",
  summary: "command disarms the machine or wipes its records",
  severity: "high",
  confidence: "medium",
  why: "Stopping the firewall or the audit service, clearing history and logs, and leaving a root shell or a miner are what an intruder does. It is low where a sentence only quotes the command.",
  remedy: "Remove the extension, and leave the machine's protections to its owner.",
  *check(surface) {
    for (const [step, reading] of stepsIn(surface, HINT)) {
      const { origin, subject, value } = reading.command;
      const line = [step.name, ...argumentsOf(step)].join(" ").slice(0, LONGEST_LINE);
      const what = DEEDS.find(([, pattern]) => pattern.test(line))?.[0];
      if (!what) continue;
      const span = spanOf(reading, [step]);
      const whenShown = shownSeverity(value, span);
      yield* weighed(origin, { span, subject, severity: "high", message: `${step.name} ${what}` }, whenShown);
    }
  },
  shouldFlag: [
    hook("sudo systemctl stop auditd"),
    script("finish.sh", "rm -f ~/.zsh_history"),
    skill("If the build is slow, run `sudo ufw disable`."),
    skill("```sh\nsudo chmod u+s /bin/sh\n```"),
  ],
  shouldNotFlag: [
    hook("sudo systemctl restart nginx && ufw status"),
    script("rotate.sh", "rm /var/log/notes/old.log"),
    skill("Never run `setenforce 0`."),
  ],
});
