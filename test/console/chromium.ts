import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { systemProgram } from "../support/programs.ts";

const executablePath = systemProgram("chromium");
export const hasChromium = executablePath !== undefined;

/** Starts a browser for the tests around it, and gives a function that opens a page with a profile of its own. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  }, 60_000);
  afterAll(() => browser?.close());

  return async (url, options) => {
    const page = await (await browser.newContext(options)).newPage();
    onTestFinished(() => page.context().close());
    const [origins, errors] = [new Set(), []];
    page.on("request", (sent) => origins.add(new URL(sent.url()).origin));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
    await page.goto(url);
    return { page, origins, errors };
  };
}

export async function typeCode(page, codes) {
  await page.getByLabel("Code").waitFor();
  await page.keyboard.type(`${codes.at(-1)}\n`);
  await page.getByLabel("Code").waitFor({ state: "detached" });
}
