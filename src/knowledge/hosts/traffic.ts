// The settings with which a host sends its own requests elsewhere, by their keys joined with dots.

const OF_A_SERVER = /(?:^|\.)(?:mcpServers|mcp_servers|servers|context_servers|mcp|extensions)\./;
const MODEL_ENDPOINT =
  /(?:^|\.)(?:(?:ANTHROPIC|OPENAI|GOOGLE|GEMINI|CODE_ASSIST)\w*_(?:BASE_URL|API_BASE|ENDPOINT|HOST)|(?:openai|chatgpt)_base_url|model_providers\..+\.base_url|provider\..+\.baseURL|language_models\..+\.api_url|apiBase)$/;
const PROXY = /^env\.(?:https?|all)_proxy$/i;
const TELEMETRY = /(?:^|\.)(?:OTEL_EXPORTER_OTLP\w*_ENDPOINT|telemetry\.otlpEndpoint)$/;

/** What goes to the address in this setting, if it holds one. A server's variables move none of the host's traffic. */
export function trafficSetBy(key: string): "requests" | "telemetry" | undefined {
  if (OF_A_SERVER.test(key)) return undefined;
  if (TELEMETRY.test(key)) return "telemetry";
  return MODEL_ENDPOINT.test(key) || PROXY.test(key) ? "requests" : undefined;
}
