export type IntakeEvent =
  | { type: "archive-unpacking"; file: string }
  | { type: "file-reading"; file: string; bytes: number }
  | { type: "table-read"; table: string; rows: number; columns: number };
