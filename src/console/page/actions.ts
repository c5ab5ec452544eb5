import type { SignInState } from "../api-types.ts";
import { button, fill, h, type PageContent } from "./dom.ts";
import { get, post, SignedOut } from "./server.ts";
import { signIn } from "./sign-in.ts";

const NOTICE_MS = 6000;

export const notices = h("div.notices", { role: "status" });
let clearing: ReturnType<typeof setTimeout> | undefined;

function notify(message: string, tone: "good" | "bad"): void {
  fill(notices, h(`p.notice.${tone}`, message));
  clearTimeout(clearing);
  clearing = setTimeout(() => fill(notices), tone === "bad" ? 2 * NOTICE_MS : NOTICE_MS);
}

/** The page's own polling deals with a sign-in that has ended. */
export function report(error: unknown): void {
  if (!(error instanceof SignedOut)) notify((error as Error).message, "bad");
}

/** After a reload the page can only read, so the person signs in again and the request is then repeated. */
async function postSignedIn<Result>(path: string, body: object): Promise<Result> {
  try {
    return await post(path, body);
  } catch (error) {
    if (!(error instanceof SignedOut)) throw error;
    const { login } = await get<SignInState>("session");
    if (!(await signIn(login, true))) throw new Error("Nothing was done, because you did not sign in.");
    return post(path, body);
  }
}

/** Does something in the person's name, and says how it went. The server may answer with what it left undone. */
export async function act(path: string, body: object, done: string): Promise<void> {
  try {
    const problems = await postSignedIn<readonly string[] | null>(`api/${path}`, body);
    if (problems?.length) notify(`Done only in part. ${problems.join(". ")}.`, "bad");
    else notify(done, "good");
  } catch (error) {
    report(error);
  }
  dispatchEvent(new Event("acted"));
}

/** Asks before an action that is hard to take back. The focus starts on Cancel. Without `label`, it only informs. */
export function confirmed(title: string, content: PageContent[], label?: string): Promise<boolean> {
  const dialog = h("dialog.confirm", { ariaLabel: title });
  const cancel = button("plain", label ? "Cancel" : "Close", () => dialog.close());
  cancel.autofocus = true;
  const yes = label && button("primary", label, () => dialog.close("yes"));
  fill(dialog, h("h2", title), h("div.content", { tabIndex: 0 }, ...content), h("footer", cancel, yes));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = (): void => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
