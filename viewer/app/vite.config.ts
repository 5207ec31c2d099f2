import { defineConfig } from "vite";

// A page opened from a file may not load modules, so the app is one classic script, named in public/index.html.
export default defineConfig({
  root: import.meta.dirname,
  // Always bundle React's production build, whatever NODE_ENV the building process has.
  define: { "process.env.NODE_ENV": JSON.stringify("production") },
  oxc: { jsx: { development: false } },
  build: {
    lib: { entry: "main.tsx", formats: ["iife"], name: "viewer", fileName: () => "app.js", cssFileName: "app" },
    // The first versions with light-dark() and Map.groupBy.
    target: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
  },
});
