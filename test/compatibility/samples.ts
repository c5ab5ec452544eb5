// What the sample files are made from. Every earlier version's samples depend on it, so add to it and change nothing.

/** Stands for the folder in which the samples were written. */
export const ROOT = "/tmp/toolfence-sample";
export const PAYMENT = { server: "bank", tool: "transfer", arguments: '{"to":"landlord","cents":90000}' };
export const SIGN_IN_URL = new URL("https://mcp.example.com/mcp");
export const CONVERSATION = { subject: "user-17", id: "conversation-1" };

export const HOST_FILES = {
  "home/.claude/settings.json": '{\n  "model": "opus"\n}\n',
  "home/.codex/config.toml": '# Mine\n[mcp_servers.notes]\ncommand = "node"\nargs = ["server.mjs"]\n',
  "home/.cursor/mcp.json": '{\n  "mcpServers": {\n    "notes": { "command": "node", "args": ["server.mjs"] }\n  }\n}\n',
};

export const mailer = (session) => {
  const send = session.wrap({
    name: "send_email",
    input: { type: "object", properties: { to: { type: "string" } } },
    effects: ["send"],
    destinations: { to: "email" },
    run: () => "sent",
  });
  return async (to: string) => {
    const result = await send({ to });
    return result.ok ? result.value : result.refusal.code;
  };
};
