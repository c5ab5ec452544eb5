import { inEach, inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const USER = ["~/.config/goose", "APP/Block/goose/config"];

export const goose: Host = {
  id: "goose",
  name: "Goose",
  servers: listedUnder(["extensions"], ...inEach(USER, "config.yaml")),
  settings: inEach(USER, "permission.yaml"),
  skills: [".goose/skills"],
  agents: [".goose/agents"],
  commands: [".goose/recipes"],
  rules: [".goosehints", "~/.config/goose/.goosehints"],
  extensions: inProjectAndHome(".agents/plugins"),
  folders: [".goose", ...USER],
  logins: inEach(USER, "secrets.yaml"),
};
