/** What an event means for the display. */
export interface Narration {
  /** A line that stays. */
  line?: string;
  /** Something under way, and what it is doing. Without `doing`, it has ended. */
  subject?: string;
  doing?: string;
  /** Starts a count of work, which `advances` moves on. */
  expects?: { noun: string; done: number; total: number; secondsLeft?: number };
  advances?: boolean;
}
