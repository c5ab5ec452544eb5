/** Widely used keys, by the variable, login file or program that holds them, with the domains that they are meant for. */
const ISSUERS: readonly (readonly [holder: RegExp, domains: string])[] = [
  [/^(?:ANTHROPIC|CLAUDE)_|\/\.claude\b/, "anthropic.com claude.ai claude.com"],
  [/^OPENAI_|\/\.codex\//, "openai.com chatgpt.com azure.com"],
  [/^AWS_|^aws$|\/\.aws\b/, "amazonaws.com amazon.com aws"],
  [
    /^(?:GITHUB|GH)_(?!CLIENT|WEBHOOK)|^gh$|\/gh\/hosts/,
    "github.com githubusercontent.com githubcopilot.com ghcr.io github.ai ghe.com",
  ],
  [/^GITLAB_|^glab$/, "gitlab.com"],
  [
    /^(?:GOOGLE|GEMINI|GCP)_|^gcloud$|\/gcloud\b/,
    "googleapis.com google.com run.app cloudfunctions.net gcr.io pkg.dev",
  ],
  [/^AZURE_|^az$|\/\.azure\b/, "azure.com azure.net microsoft.com microsoftonline.com windows.net visualstudio.com"],
  [/^NPM_|\/\.npmrc$/, "npmjs.org npmjs.com"],
  [/^(?:PYPI|TWINE)_|\/\.pypirc$/, "pypi.org"],
  [/^(?:HF|HUGGING_?FACE)_|\/huggingface\/token$/, "huggingface.co hf.co huggingface.cloud hf.space"],
  [/^STRIPE_/, "stripe.com"],
  [/^SLACK_/, "slack.com"],
];

export const issuersOf = (holder: string): readonly string[] | undefined =>
  ISSUERS.find(([pattern]) => pattern.test(holder))?.[1].split(" ");
