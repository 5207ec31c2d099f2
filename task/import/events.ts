export type ImportEvent = { type: "import-started"; competition: string; index: number; total: number };
