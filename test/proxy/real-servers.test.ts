import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { command, type Project, project, repository } from "../support/project.ts";

const serverFile = (name: string) =>
  path.join(repository, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

async function connect(place: Project, server: string[], guarded: boolean, capabilities = {}) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  const questions = [];
  if (capabilities.elicitation) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      if (!params.message.startsWith("Toolfence")) return { action: "decline" };
      questions.push(params.message);
      return { action: "accept", content: { answer: "once" } };
    });
  }
  if (capabilities.sampling)
    client.setRequestHandler(CreateMessageRequestSchema, () => ({
      role: "assistant",
      model: "none",
      content: { type: "text", text: "sampled" },
    }));
  if (capabilities.roots)
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///example" }] }));
  const args = guarded ? [command, "proxy", "--", process.execPath, ...server] : server;
  const env = { ...place.env, MEMORY_FILE_PATH: path.join(place.cwd, "memory.jsonl") };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: place.cwd, env, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  return {
    client,
    questions,
    call: (name: string, args = {}, options = {}) => client.callTool({ name, arguments: args }, undefined, options),
  };
}

/** Runs the same steps with and without the proxy, in projects of their own, and expects the same answers. */
async function compare(name: string, capabilities, steps) {
  const [direct, guarded] = await Promise.all(
    [false, true].map(async (proxy) => {
      const place = project({
        "a.txt": "one\ntwo\n",
        "docs/b.md": "# B <!-- kept -->\n```js\n1\n```\nمی\u200cخواهم \u{1F468}\u200D\u{1F4BB}",
      });
      const connection = await connect(
        place,
        [serverFile(name), ...(name === "filesystem" ? [place.cwd] : [])],
        proxy,
        capabilities,
      );
      const { client } = connection;
      const answers = [];
      for (const step of steps(connection, place)) answers.push(await step());
      const seen = [
        client.getServerVersion(),
        client.getServerCapabilities(),
        client.getInstructions(),
        await client.listTools(),
        ...answers,
      ];
      return { ...connection, seen: JSON.parse(JSON.stringify(seen).replaceAll(place.cwd, "PROJECT")) };
    }),
  );
  expect(direct.seen.filter((answer) => answer?.isError)).toEqual([]);
  expect(guarded.seen).toEqual(direct.seen);
  return guarded;
}

test("server-filesystem reads and writes as before, with no config and no question", async () => {
  await compare("filesystem", {}, ({ call }, { cwd }) =>
    [
      ["read_text_file", { path: path.join(cwd, "a.txt"), head: 1 }],
      ["read_multiple_files", { paths: ["a.txt", "docs/b.md"] }],
      ["create_directory", { path: "src/deep" }],
      ["write_file", { path: "src/deep/c.ts", content: "export const url = 'https://x.example/';\n" }],
      ["edit_file", { path: "a.txt", edits: [{ oldText: "two", newText: "three" }] }],
      ["move_file", { source: "a.txt", destination: "docs/a.txt" }],
      ["list_directory", { path: "." }],
      ["directory_tree", { path: cwd }],
      ["search_files", { path: cwd, pattern: "**/*.txt" }],
      ["read_media_file", { path: "docs/a.txt" }],
      ["list_allowed_directories", {}],
    ].map(
      ([name, args]) =>
        () =>
          call(name, args),
    ),
  );
});

test("server-filesystem cannot be led to credentials, to what runs later, or to the guard's state", async () => {
  const place = project({ ".env": "A=1", "a.txt": "", ".git/config": "" });
  const key = place.write(path.join(place.home, ".ssh/id_ed25519"), "private");
  fs.symlinkSync(path.dirname(key), path.join(place.cwd, "notes"));
  const { call } = await connect(place, [serverFile("filesystem"), place.root], true);
  const codeOf = async (name: string, args) => (await call(name, args))._meta?.["toolfence/refusal"]?.code;
  for (const file of [
    key,
    "~/.ssh/id_ed25519",
    path.join(place.cwd, "notes/id_ed25519"),
    path.join(place.cwd, ".env"),
  ]) {
    expect(await codeOf("read_text_file", { path: file })).toBe("APPROVAL_REQUIRED");
  }
  for (const file of [".git/hooks/pre-commit", ".github/workflows/ci.yml", "toolfence.toml", "../home/.bashrc"]) {
    expect(await codeOf("write_file", { path: path.join(place.cwd, file), content: "" })).toBe("APPROVAL_REQUIRED");
  }
  expect(
    await codeOf("move_file", { source: path.join(place.cwd, ".env"), destination: path.join(place.cwd, "b.txt") }),
  ).toBe("APPROVAL_REQUIRED");
  expect(await codeOf("write_file", { path: path.join(place.state, "ledger.db"), content: "" })).toBe("POLICY_DENIED");
  expect(await codeOf("read_text_file", { path: path.join(place.cwd, ".git/config") })).toBeUndefined();
});

test("server-memory works as before, and only its deletions ask", async () => {
  const entities = ["tea", "milk"].map((name) => ({ name, entityType: "drink", observations: ["wet"] }));
  const relations = [{ from: "tea", to: "milk", relationType: "takes" }];
  const { questions } = await compare("memory", { elicitation: {} }, ({ call }) =>
    [
      ["create_entities", { entities }],
      ["create_relations", { relations }],
      ["add_observations", { observations: [{ entityName: "tea", contents: ["hot"] }] }],
      ["search_nodes", { query: "hot" }],
      ["open_nodes", { names: ["milk"] }],
      ["delete_relations", { relations }],
      ["delete_entities", { entityNames: ["milk"] }],
      ["read_graph", {}],
    ].map(
      ([name, args]) =>
        () =>
          call(name, args),
    ),
  );
  expect(questions.map((text) => /memory\/(\w+)/.exec(text)[1])).toEqual(["delete_relations", "delete_entities"]);
});

test("server-everything keeps its tools, resources, prompts, sampling, elicitation, progress and cancellation", async () => {
  const { questions } = await compare(
    "everything",
    { elicitation: {}, sampling: {}, roots: {} },
    ({ client, call }) => [
      () => call("echo", { message: "héllo \u{1F469}\u200D\u{1F52C}" }),
      () => call("get-sum", { a: 0.1, b: 2e3 }),
      () => call("get-tiny-image"),
      () => call("get-annotated-message", { messageType: "success", includeImage: true }),
      () => call("get-structured-content", { location: "Chicago" }),
      () => call("get-resource-links", { count: 2 }),
      () => call("trigger-sampling-request", { prompt: "hi" }),
      () => call("trigger-elicitation-request"),
      () => call("get-roots-list"),
      async () => {
        const steps = [];
        const result = await call(
          "trigger-long-running-operation",
          { duration: 0.6, steps: 3 },
          { onprogress: ({ progress }) => steps.push(progress) },
        );
        // The SDK drops a last notice that arrives together with the result.
        return [steps.slice(0, 2), result];
      },
      () =>
        call("trigger-long-running-operation", { duration: 1, steps: 1 }, { signal: AbortSignal.timeout(100) }).then(
          () => "ran",
          () => "cancelled",
        ),
      async () => client.readResource({ uri: (await client.listResources()).resources[0].uri }),
      () => client.listResourceTemplates(),
      () => client.listPrompts(),
      () => client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
      () =>
        client.complete({
          ref: { type: "ref/prompt", name: "completable-prompt" },
          argument: { name: "department", value: "E" },
        }),
      () => client.setLoggingLevel("error"),
      () => client.ping(),
    ],
  );
  expect(questions).toEqual([]);
});
