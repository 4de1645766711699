/** A form with `data-upload` takes chosen or dropped files: as a new version, or as the missing files of the one it names. */
import { call } from "./api";
import { fieldsOf } from "./forms";
import { byModel } from "./grouping";
import { clearNotice, showError } from "./notices";
import { type Chosen, persisting, transfer } from "./transfer";

async function filesUnder(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    // Hidden entries are version control and the system's litter.
    for (const inner of batch) if (!inner.name.startsWith(".")) found.push(...(await filesUnder(inner)));
  }
}

async function dropped(items: DataTransferItemList): Promise<Chosen[]> {
  const lists = [...items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesUnder(entry) : file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(lists)).flat();
}

/** A chosen file has no folder, so it takes the place of the missing file whose path ends as its own does. */
function asMissing(form: HTMLFormElement, files: Chosen[]): Chosen[] {
  const missing = [...form.querySelectorAll<HTMLElement>("[data-missing]")].map((code) => code.dataset.missing ?? "");
  const placed = missing.flatMap((path) => {
    const match = files.find((chosen) => `/${path}`.endsWith(`/${chosen.path}`) || chosen.path.endsWith(`/${path}`));
    return match ? [{ path, file: match.file }] : [];
  });
  if (!placed.length) throw new Error(`None of these files is one that the model names; it needs ${missing[0]}.`);
  return placed;
}

/** Gives the page to go to: the version's, or this one if there are several. */
async function send(form: HTMLFormElement, chosen: Chosen[], show: (share: number, text: string) => void) {
  if (!chosen.length) throw new Error("That holds no files; drop a model's file or folder.");
  const version = form.dataset.upload;
  const team = document.body.dataset.team ?? "";
  const [path, body] = version ? [`versions/${version}/files/`, {}] : ["versions/", { team, ...fieldsOf(form) }];
  const models = version ? [asMissing(form, chosen)] : byModel(chosen);
  if (models.length > 1 && "model" in body) throw new Error(`These are ${models.length} models; choose one of them.`);
  const total = models.flat().reduce((sum, { file }) => sum + file.size, 0) || 1;
  let [sent, page] = [0, ""];
  for (const files of models) {
    const uploads: string[] = [];
    for (const next of files) {
      show(sent / total, next.path);
      uploads.push(await transfer(team, next, (bytes) => show((sent + bytes) / total, next.path)));
      sent += next.file.size;
    }
    show(sent / total, "Storing");
    page = (await persisting(() => call<{ url: string }>("POST", path, { uploads, ...body }))).url;
  }
  return models.length > 1 ? location.pathname : page;
}

async function upload(form: HTMLFormElement, files: Chosen[] | Promise<Chosen[]>): Promise<void> {
  const panel = form.querySelector<HTMLElement>(".upload-progress");
  if (!panel || form.ariaBusy) return;
  const [bar, status] = panel.children;
  clearNotice(form);
  form.ariaBusy = "true";
  panel.hidden = false;
  try {
    const page = await send(form, await files, (share, text) => {
      bar.setAttribute("value", String(share));
      status.textContent = `${Math.floor(share * 100)}% · ${text}`;
    });
    form.ariaBusy = null;
    location.assign(page);
  } catch (error) {
    showError(form, error);
    panel.hidden = true;
  } finally {
    form.ariaBusy = null;
  }
}

/** The whole window is the target, since a near miss would make the browser open the file. */
function targetOf(event: DragEvent): HTMLFormElement | null {
  const form = document.querySelector<HTMLFormElement>("form[data-upload]");
  if (!form || !event.dataTransfer?.types.includes("Files")) return null;
  event.preventDefault();
  form.classList.toggle("dragging", event.type === "dragover");
  return form;
}

export function startUploads(): void {
  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.form?.matches("[data-upload]") && target.files?.length)) return;
    const files = [...target.files].map((file) => ({ path: file.name, file }));
    target.value = "";
    void upload(target.form, files);
  });
  document.addEventListener("submit", (event) => {
    if ((event.target as HTMLElement).matches("[data-upload]")) event.preventDefault();
  });
  addEventListener("beforeunload", (event) => {
    if (document.querySelector("form[data-upload][aria-busy]")) event.preventDefault();
  });
  document.addEventListener("dragover", targetOf);
  document.addEventListener("dragleave", targetOf);
  document.addEventListener("drop", (event) => {
    const form = targetOf(event);
    if (form && event.dataTransfer) void upload(form, dropped(event.dataTransfer.items));
  });
}
