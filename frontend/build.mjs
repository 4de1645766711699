import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = fileURLToPath(new URL("../webapp/shapelens_web/static/built", import.meta.url));

await build({
  absWorkingDir: here,
  entryPoints: {
    design: "src/design/index.css",
    pages: "src/pages/main.ts",
    viewer: "src/viewer/main.ts",
    "viewer-layout": "src/viewer/layout/worker.ts",
  },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});
