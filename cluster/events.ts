/** What a command or a worker is waiting for, or why a worker gave its work back. */
export type ClusterEvent = { type: "cluster-note"; message: string };
