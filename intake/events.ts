/** `dataset` is its address, less any secret. `totalBytes` is null until a server has told it. */
export type DownloadEvent = { dataset: string } & (
  | { type: "download-started"; host: string; files: number; totalBytes: number | null }
  | { type: "download-progress"; bytes: number; totalBytes: number | null }
  | { type: "download-retry"; reason: string; retry: number; waitSeconds: number }
  | { type: "download-finished"; path: string; revision: string; cached: boolean }
);

export type IntakeEvent =
  | DownloadEvent
  | { type: "archive-unpacking"; file: string }
  | { type: "file-reading"; file: string; bytes: number }
  | { type: "table-read"; table: string; rows: number; columns: number };
