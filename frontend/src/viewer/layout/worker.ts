import { LayeredLayout } from "./layered";
import type { BodySpec } from "./types";

const layout = new LayeredLayout();

addEventListener("message", ({ data, ports }: MessageEvent<BodySpec[]>) => ports[0].postMessage(layout.run(data)));
