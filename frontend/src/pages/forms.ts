/**
 * Sends a form with `data-api="METHOD path"` to the REST API as JSON, after asking its `data-confirm`.
 * Then it shows the reply's field named by `data-reveal`, or goes to `data-then` ("open" is the reply's page), or reloads.
 */
import { call } from "./api";
import { refresh } from "./live";
import { clearNotice, confirmed, copy, showError, showSecret } from "./notices";

export function fieldsOf(form: HTMLFormElement): Record<string, string | boolean> {
  const fields = form.querySelectorAll<HTMLInputElement>("[name]");
  return Object.fromEntries(
    [...fields].map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]),
  );
}

async function send(form: HTMLFormElement, method: string, path: string): Promise<void> {
  const { confirm, reveal, revealNote, then } = form.dataset;
  if (confirm && !(await confirmed(confirm, form.querySelector("button")?.textContent ?? ""))) return;
  const reply = await call<Record<string, string>>(method, path, fieldsOf(form));
  if (reveal) {
    showSecret(form, revealNote ?? "", reply[reveal]);
    form.reset();
    await refresh();
  } else if (then) location.assign(then === "open" ? reply.url : then);
  else location.reload();
}

async function onSubmit(event: SubmitEvent): Promise<void> {
  const form = event.target as HTMLFormElement;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const [method, path] = form.dataset.api.split(" ");
  clearNotice(form);
  form.ariaBusy = "true";
  try {
    await send(form, method, path);
  } catch (error) {
    showError(form, error);
    if ("auto" in form.dataset) form.reset();
  } finally {
    form.ariaBusy = null;
  }
}

export function startForms(): void {
  document.addEventListener("submit", onSubmit);
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && target.form?.matches("[data-auto]")) target.form.requestSubmit();
  });
  document.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.matches("[data-copy-link]")) void copy(location.href, target);
  });
  addEventListener("DOMContentLoaded", () => document.querySelector<HTMLFormElement>("form[data-at-once]")?.submit());
}
