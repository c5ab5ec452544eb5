import type { LoginKind, Tokens } from "../api-types.ts";
import { button, fill, h } from "./dom.ts";
import { keepTokens, post } from "./server.ts";

const PROBLEMS: Readonly<Record<string, string>> = {
  "#failed": "Signing in failed. Try again, or ask whoever runs the gateway.",
  "#bad-claims":
    "Your sign-in did not say who you are, or left out your groups. The gateway's log says what to change.",
  "#not-approver": "Your account does not have the approver role.",
};

function codeForm(problem: HTMLElement, done: () => void): HTMLElement {
  const code = h("input.code", {
    autocomplete: "off",
    spellcheck: false,
    required: true,
    placeholder: "XXXX-XXXX",
  });
  const form = h(
    "form",
    h("p", "Type the latest code from the terminal where you ran ", h("code", "toolfence console"), "."),
    h("label.field", h("span", "Code"), code),
    h("button.primary", "Sign in"),
  );
  form.onsubmit = async (event): Promise<void> => {
    event.preventDefault();
    try {
      keepTokens(await post<Tokens>("login", code.value));
      done();
    } catch (error) {
      fill(problem, (error as Error).message);
      code.select();
    }
  };
  return form;
}

const providerLink = (again: boolean): HTMLElement =>
  h(
    "div.choice",
    h(
      "p",
      again ? "Nothing was done. Sign in, then do it again." : "Approvers sign in with their organisation's account.",
    ),
    h("a.button.primary", { href: "login" }, "Sign in"),
  );

/** True once the person has signed in. False if it is `optional` and they closed it. */
export function signIn(kind: LoginKind, optional: boolean): Promise<boolean> {
  return new Promise((resolve) => {
    const problem = h("p.problem", { role: "alert" }, PROBLEMS[location.hash]);
    const dialog = h("dialog.sign-in", { ariaLabel: "Sign in" });
    const leave = (signedIn: boolean): void => {
      dialog.onclose = null;
      // Closing it gives the focus back to where it was.
      dialog.close();
      dialog.remove();
      resolve(signedIn);
    };
    fill(
      dialog,
      h("img", { src: "icon.svg", alt: "" }),
      h("h1", optional ? "Sign in again to do this" : "Toolfence console"),
      kind === "code" ? codeForm(problem, () => leave(true)) : providerLink(optional),
      optional && button("quiet", "Cancel", () => leave(false)),
      problem,
    );
    dialog.onclose = (): void => (optional ? leave(false) : dialog.showModal());
    document.body.append(dialog);
    dialog.showModal();
  });
}
