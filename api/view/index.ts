export { type ExportedView, type ExportViewOptions, exportView } from "./export.ts";
export { type Viewer, type ViewOptions, view } from "./view.ts";
