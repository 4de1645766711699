/** The chunked upload protocol. A broken connection, or a reloaded page, goes on from the server's offset. */
import { ApiError, call, sleep } from "./api";

const CHUNK_BYTES = 32 << 20;
const TRIES = 12;

export interface Chosen {
  path: string;
  file: File;
}

interface Upload {
  id: string;
  offset: number;
}

export async function persisting<T>(attempt: (again: boolean) => Promise<T>, alsoOn?: number): Promise<T> {
  for (let tried = 1; ; tried++) {
    try {
      return await attempt(tried > 1);
    } catch (error) {
      if (tried === TRIES || !(error instanceof ApiError && (error.passing || error.status === alsoOn))) throw error;
      await sleep(Math.min(250 * 2 ** tried, 15_000));
    }
  }
}

export async function transfer(team: string, { path, file }: Chosen, onSent: (bytes: number) => void): Promise<string> {
  const memo = JSON.stringify(["upload", team, path, file.size, file.lastModified]);
  const earlier = sessionStorage.getItem(memo);
  let upload =
    (earlier && (await call<Upload>("GET", `uploads/${earlier}/`).catch(() => null))) ||
    (await persisting(() => call<Upload>("POST", "uploads/", { team, path, size: file.size })));
  const address = `uploads/${upload.id}/`;
  sessionStorage.setItem(memo, upload.id);
  while (upload.offset < file.size) {
    upload = await persisting(async (again) => {
      const now = again ? await call<Upload>("GET", address) : upload;
      if (now.offset > upload.offset) return now;
      const chunk = file.slice(now.offset, now.offset + CHUNK_BYTES);
      return call<Upload>("PUT", `${address}?offset=${now.offset}`, chunk, (bytes) => onSent(now.offset + bytes));
    }, 409);
  }
  sessionStorage.removeItem(memo);
  return upload.id;
}
