export const API = "/api/v1/";

/** `status` is 0 where the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  get passing(): boolean {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/** XMLHttpRequest, because fetch does not report how much of a body has been sent. */
export function call<T>(method: string, path: string, body?: object, onSent?: (bytes: number) => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, API + path);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", document.body.dataset.csrf ?? "");
    request.setRequestHeader("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
    if (onSent) request.upload.onprogress = (event) => onSent(event.loaded);
    request.onloadend = () => {
      const { status, response } = request;
      if (status >= 200 && status < 300) return resolve(response);
      const fallback = status
        ? `The server answered ${status}; try again.`
        : "The server cannot be reached; try again.";
      reject(new ApiError(status, response?.error?.message ?? fallback));
    };
    request.send(body instanceof Blob ? body : JSON.stringify(body));
  });
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
