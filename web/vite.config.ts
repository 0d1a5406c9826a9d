import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** So that the server compresses nothing itself. */
const gzip: Plugin = {
  name: "gzip",
  async writeBundle({ dir = "" }, bundle) {
    for (const name of Object.keys(bundle).filter((name) => name.startsWith("assets/"))) {
      await writeFile(join(dir, `${name}.gz`), gzipSync(await readFile(join(dir, name)), { level: 9 }));
    }
  },
};

const server = { target: process.env.IRUKA_URL ?? "http://127.0.0.1:12345", changeOrigin: false };

export default defineConfig({
  plugins: [react(), gzip],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    assetsInlineLimit: 0,
    // The first that know light-dark(), which cannot be rewritten for older ones.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],

    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
  server: { host: "127.0.0.1", proxy: { "/api": server, "/console": server } },
});
