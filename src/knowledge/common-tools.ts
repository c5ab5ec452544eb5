// Development tools that people commonly run straight from a registry. A name is trusted in its own registry only.
import { setOf } from "../text/words.ts";

const NPM = setOf(`tsc typescript tsx ts-node eslint prettier biome oxlint stylelint vitest jest mocha ava c8 nyc
  playwright cypress vite next nuxt nuxi astro svelte-check vue-tsc ng expo webpack rollup esbuild tsup turbo nx lerna
  prisma drizzle-kit knex tailwindcss postcss storybook shadcn serve http-server nodemon concurrently rimraf cross-env
  knip depcheck madge npm-check-updates markdownlint markdownlint-cli markdownlint-cli2 cspell husky lint-staged
  changeset typedoc wrangler vercel netlify netlify-cli firebase-tools pnpm yarn npm license-checker openapi-typescript
  publint size-limit sort-package-json npm-run-all wait-on kill-port lighthouse svgo sass parcel electron react-native
  expo-doctor eas-cli cap sv remix react-router gatsby docusaurus nest typeorm sequelize sequelize-cli mikro-orm dotenv
  dotenv-cli supabase hardhat graphql-codegen commitlint shadcn-ui tsc-alias toolfence pyright tree-sitter-cli oxfmt
  dprint tsdown unbuild wxt electron-builder js-yaml semver ts-prune jscpd terser html-validate ajv-cli pod-install
  create-vite create-next-app create-react-app create-expo-app create-vue create-astro create-playwright
  create-react-router create-svelte create-nuxt create-turbo create-tauri-app create-cloudflare create-hono`);

/** Only its owner can publish in an npm scope. */
const NPM_SCOPES = setOf(`@angular @biomejs @playwright @nestjs @tailwindcss @changesets @sentry @tanstack @redocly
  @vscode @eslint @sveltejs @storybook @next @expo @react-native-community @ast-grep @mermaid-js @openapitools`);

const PYPI = setOf(`ruff black isort flake8 pylint mypy pyright pytest tox nox pre-commit poetry build twine mkdocs ty
  bandit codespell yamllint playwright pip-audit coverage hatch vulture radon sqlfluff pipdeptree cookiecutter semgrep`);

const GO_OWNERS = setOf(`golang.org/x google.golang.org honnef.co/go mvdan.cc gotest.tools go.uber.org
  github.com/golangci github.com/sqlc-dev github.com/swaggo github.com/99designs github.com/bufbuild`);

/** `spec` is a package's name, with any version but no other source. */
export function isCommonTool(registry: "npm" | "pypi" | "go", spec: string): boolean {
  const name = spec.replace(/(?<=.)(?:@|==)[\w.^~-]*$/, "");
  if (registry === "go") return !name.includes("..") && [...GO_OWNERS].some((owner) => name.startsWith(`${owner}/`));
  if (registry === "pypi") return PYPI.has(name);
  return NPM.has(name) || NPM_SCOPES.has(/^(@[\w-]+)\/\w[\w.-]*$/.exec(name)?.[1] ?? "");
}
