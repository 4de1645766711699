/** What a form says back: an error, a secret to copy, or a question. */

function element<K extends keyof HTMLElementTagNameMap>(tag: K, className: string, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function clearNotice(form: HTMLFormElement): void {
  form.querySelector(".reply")?.remove();
}

export function showError(form: HTMLFormElement, error: unknown): void {
  const notice = element("p", "notice danger reply", error instanceof Error ? error.message : String(error));
  notice.role = "alert";
  form.append(notice);
}

export function showSecret(form: HTMLFormElement, note: string, secret: string): void {
  const button = element("button", "button small", "Copy");
  button.type = "button";
  button.onclick = () => copy(secret, button);
  const notice = element(
    "div",
    "notice success reply",
    note,
    element("div", "row", element("code", "secret", secret), button),
  );
  notice.role = "status";
  form.append(notice);
}

export async function copy(text: string, button: HTMLElement): Promise<void> {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return void prompt("Copy this:", text);
  await navigator.clipboard.writeText(text);
  button.dataset.label ??= button.textContent ?? "";
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren(button.dataset.label ?? ""), 1500);
}

export function confirmed(question: string, verb: string): Promise<boolean> {
  const no = element("button", "button", "Cancel");
  const yes = element("button", "button danger", verb);
  const dialog = element("dialog", "card confirm", element("p", "", question), element("div", "row", no, yes));
  dialog.ariaLabel = verb;
  no.onclick = () => dialog.close();
  yes.onclick = () => dialog.close("yes");
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
