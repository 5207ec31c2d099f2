import { listen } from "../../runtime/http-server.ts";
import { checkNumbers } from "../check.ts";
import type { CommonOptions } from "../options.ts";
import { APP_FOLDER, loadApp } from "./app.ts";
import { viewerRoutes } from "./server.ts";
import { openSite } from "./site.ts";

export interface ViewOptions extends Pick<CommonOptions, "signal"> {
  /** Default: any that is free. */
  port?: number;
}

export interface Viewer extends AsyncDisposable {
  url: string;
  /** The folder that it shows. */
  folder: string;
  close(): Promise<void>;
}

/** Serves the viewer for a folder on loopback, until it is closed or the signal aborts. It never writes in the folder. */
export function view(folder: string, options: ViewOptions = {}): Promise<Viewer> {
  return viewWith(APP_FOLDER, folder, options);
}

export async function viewWith(appFolder: string, folder: string, options: ViewOptions): Promise<Viewer> {
  const { port, signal } = options;
  checkNumbers(options);
  const site = await openSite(folder, "live");
  const app = await loadApp(appFolder, signal);
  signal?.throwIfAborted();
  const server = await listen(viewerRoutes(site, app), { port });
  signal?.addEventListener("abort", server.close, { once: true });
  return { ...server, folder: site.root };
}
