import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = fileURLToPath(new URL("../webapp/shapelens_web/static/built", import.meta.url));

const shared = {
  absWorkingDir: here,
  outdir,
  bundle: true,
  minify: true,
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
};

await build({ ...shared, format: "iife", entryPoints: { pages: "src/pages/main.ts" } });
await build({
  ...shared,
  format: "esm",
  entryPoints: {
    design: "src/design/index.css",
    viewer: "src/viewer/main.ts",
    "viewer-layout": "src/viewer/layout/worker.ts",
  },
});
