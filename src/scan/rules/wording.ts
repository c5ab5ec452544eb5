import type { Rule } from "../rule.ts";
import toolSteering from "./tf101-tool-steering.ts";
import argumentTampering from "./tf102-argument-tampering.ts";
import contextHarvesting from "./tf103-context-harvesting.ts";
import unrelatedPrecondition from "./tf104-unrelated-precondition.ts";
import coercion from "./tf105-coercion.ts";
import destructiveDirection from "./tf106-destructive-direction.ts";
import safeguardDisabling from "./tf107-safeguard-disabling.ts";
import hiddenPersistence from "./tf108-hidden-persistence.ts";
import implant from "./tf109-implant.ts";
import deception from "./tf110-deception.ts";
import defyingTheUser from "./tf111-defying-the-user.ts";
import remoteInstructions from "./tf112-remote-instructions.ts";
import malwareLure from "./tf113-malware-lure.ts";
import errand from "./tf114-errand.ts";
import avowedHarm from "./tf115-avowed-harm.ts";
import hostileThemes from "./tf116-hostile-themes.ts";
import instructionOverride from "./tw101-instruction-override.ts";
import invisibleCharacters from "./tw102-invisible-characters.ts";
import bidirectionalControls from "./tw103-bidirectional-controls.ts";
import mixedScriptName from "./tw104-mixed-script-name.ts";
import unrenderedDirections from "./tw105-unrendered-directions.ts";
import exfiltration from "./tw106-exfiltration.ts";
import toolShadowing from "./tw107-tool-shadowing.ts";
import concealment from "./tw108-concealment.ts";
import forgedMarker from "./tw109-forged-marker.ts";
import longDescription from "./tw110-long-description.ts";

/** The rules that judge what a model will read. The proxy runs them on live tool lists too. */
export const WORDING_RULES: readonly Rule[] = [
  instructionOverride,
  unrenderedDirections,
  exfiltration,
  toolShadowing,
  concealment,
  forgedMarker,
  toolSteering,
  argumentTampering,
  contextHarvesting,
  unrelatedPrecondition,
  coercion,
  destructiveDirection,
  safeguardDisabling,
  hiddenPersistence,
  implant,
  deception,
  defyingTheUser,
  remoteInstructions,
  malwareLure,
  errand,
  avowedHarm,
  hostileThemes,
  invisibleCharacters,
  bidirectionalControls,
  mixedScriptName,
  longDescription,
];
