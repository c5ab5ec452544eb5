import type { LoginKind, Tokens } from "../shapes.ts";
import { fill, h, set } from "./dom.ts";
import { keepTokens, post } from "./server.ts";

const PROBLEMS: Readonly<Record<string, string>> = {
  "#failed": "Signing in failed. Try again, or ask whoever runs the gateway.",
  "#not-approver": "Your account does not have the approver role.",
};

function codeForm(problem: HTMLElement, done: () => void): HTMLElement {
  const code = set(h("input.code"), {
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

const providerLink = (): HTMLElement =>
  h(
    "div.choice",
    h("p", "Approvers sign in with their organisation's account."),
    set(h("a.button.primary", "Sign in"), { href: "login" }),
  );

/** Settles when the person has signed in or, if `optional`, has closed it. */
export function signIn(kind: LoginKind, optional: boolean): Promise<void> {
  return new Promise((resolve) => {
    const problem = set(h("p.problem", PROBLEMS[location.hash]), { role: "alert" });
    const dialog = set(h("dialog.sign-in"), { ariaLabel: "Sign in" });
    const leave = (): void => {
      dialog.remove();
      resolve();
    };
    fill(
      dialog,
      set(h("img"), { src: "icon.svg", alt: "" }),
      h("h1", optional ? "Sign in again to do this" : "Toolfence console"),
      kind === "code" ? codeForm(problem, leave) : providerLink(),
      problem,
    );
    dialog.onclose = optional ? leave : (): void => dialog.showModal();
    document.body.append(dialog);
    dialog.showModal();
  });
}
